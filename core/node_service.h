// The core's node/1.
#pragma once

#include "cloche/api/node.h"
#include "cloche/plugin.h"
#include "core/host/router.h"
#include "core/loader/instances.h"

namespace cloche::core {

class NodeService : public Plugin {
 public:
  using Reloader = std::function<Task<api::Reloaded>()>;

  // Endpoints that transports announce are added to `announcement`.
  NodeService(const Router& router, const Instances& instances, api::Announcement& announcement,
              Reloader reload);

 private:
  Task<api::Providers> providers(api::ProviderQuery query);
  Task<> announce(api::Endpoint endpoint);
  Task<api::NodeInfo> info(api::Empty nothing);
  Task<api::Reloaded> reload(api::Empty nothing);

  const Router* router_;
  const Instances* instances_;
  api::Announcement* announcement_;
  Reloader reload_;
};

}  // namespace cloche::core
