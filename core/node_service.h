// The core's node/1.
#pragma once

#include "cloche/api/node.h"
#include "cloche/plugin.h"
#include "core/host/router.h"
#include "core/loader/instances.h"

namespace cloche::core {

class NodeService : public Plugin {
 public:
  // Endpoints that transports announce are added to `announcement`.
  NodeService(const Router& router, const Instances& instances, api::Announcement& announcement);

 private:
  Task<api::Providers> providers(api::ProviderQuery query);
  Task<> announce(api::Endpoint endpoint);
  Task<api::NodeInfo> info(api::Empty nothing);

  const Router* router_;
  const Instances* instances_;
  api::Announcement* announcement_;
};

}  // namespace cloche::core
