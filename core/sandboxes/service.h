// The core's sandboxes/1. Each operation checks the caller and the request, and is then done here
// once, whichever transport it came by.
#pragma once

#include "api/sandbox_method.h"
#include "cloche/plugin.h"
#include "core/sandboxes/lifecycle.h"
#include "core/sandboxes/tokens.h"

namespace cloche::core {

class SandboxService : public Plugin {
 public:
  SandboxService(Config config, const Path& data_dir, Persistence persistence,
                 const std::optional<std::string>& admin_token);

  Task<> ready() override { return lifecycle_.recover(); }

 private:
  Task<api::Caller> authenticate(api::Credentials credentials);
  Task<api::Shape> resolve(api::SandboxSpec spec);
  Task<api::Lease> longest_lease(api::Empty nothing);
  Task<api::Info> info(api::Caller caller);

  Task<api::Sandbox> create(api::CreateCall request);
  Task<api::Sandbox> get(api::SandboxCall request);
  Task<api::SandboxPage> list(api::SelectCall request);
  Task<api::Sandbox> lease(api::LeaseCall request);
  Task<> remove(api::SandboxCall request);
  Task<api::Deleted> remove_selected(api::SelectCall request);

  Task<api::EgressStatus> get_egress(api::SandboxCall request);
  Task<api::EgressStatus> set_egress(api::EgressCall request);
  Task<RawJson> operate(api::OperateCall request, Fds& streams);
  Task<api::PortGrant> grant_port(api::PortGrantCall request);
  Task<api::PortGrant> check_ticket(api::Credentials ticket);

  [[nodiscard]] EntryPtr running(const api::Caller& caller, const std::string& id) const;

  Config config_;
  Tokens tokens_;
  Table table_;
  Placement placement_{config_.defaults};
  Lifecycle lifecycle_;
};

}  // namespace cloche::core
