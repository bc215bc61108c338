#include "core/node_service.h"

namespace cloche::core {

NodeService::NodeService(const Router& router, const Instances& instances,
                         api::Announcement& announcement, Reloader reload)
    : router_(&router),
      instances_(&instances),
      announcement_(&announcement),
      reload_(std::move(reload)) {
  serve(api::node::kReload, &NodeService::reload);
  serve(api::node::kProviders, &NodeService::providers);
  serve(api::node::kAnnounce, &NodeService::announce);
  serve(api::node::kInfo, &NodeService::info);
}

Task<api::Providers> NodeService::providers(api::ProviderQuery query) {
  co_return api::Providers{.instances = router_->providers(query.interface),
                           .missing = instances_->missing(query.interface)};
}

Task<> NodeService::announce(api::Endpoint endpoint) {
  announcement_->endpoints.push_back(std::move(endpoint));
  co_return;
}

Task<api::NodeInfo> NodeService::info(api::Empty /*nothing*/) {
  co_return api::NodeInfo{.version = CLOCHE_VERSION, .plugins = instances_->statuses()};
}

Task<api::Reloaded> NodeService::reload(api::Empty /*nothing*/) {
  return reload_();
}

}  // namespace cloche::core
