// The core's sandboxes/1, checkpoints/1 and volumes/1. Each operation checks the caller and the
// request, and is then done here once, whichever transport it came by.
#pragma once

#include "cloche/plugin.h"
#include "cloche/sandbox_method.h"
#include "core/sandboxes/checkpoints.h"
#include "core/sandboxes/tokens.h"

namespace cloche::core {

class SandboxService : public Plugin {
 public:
  SandboxService(Config config, const Path& data_dir, Persistence persistence,
                 const std::optional<std::string>& admin_token);

  Task<> ready() override;

 private:
  Task<api::Caller> authenticate(api::Credentials credentials);
  Task<api::Shape> resolve(api::SandboxSpec spec);
  Task<api::Lease> longest_lease(api::Empty nothing) const;
  Task<api::Info> info(api::Caller caller);

  Task<api::Sandbox> create(api::CreateCall request);
  Task<api::Sandbox> get(api::SandboxCall request);
  Task<api::SandboxPage> list(api::SelectCall request);
  Task<api::Sandbox> lease(api::LeaseCall request);
  Task<> remove(api::SandboxCall request);
  Task<api::Deleted> remove_selected(api::SelectCall request);
  Task<api::Fork> fork(api::ForkCall request);
  Task<api::Sandbox> hibernate(api::SandboxCall request);

  Task<api::EgressStatus> get_egress(api::SandboxCall request);
  Task<api::EgressStatus> set_egress(api::EgressCall request);
  Task<RawJson> operate(api::OperateCall request, Fds& streams);
  Task<api::PortGrant> grant_port(api::PortGrantCall request);
  Task<api::PortGrant> check_ticket(api::Credentials ticket);

  // stored_service.cc
  void serve_stored();
  Task<api::Checkpoint> create_checkpoint(api::CheckpointCall request);
  Task<api::Checkpoint> get_checkpoint(api::NamedCall request) const;
  Task<api::Checkpoints> list_checkpoints(api::CheckpointQuery query) const;
  Task<> remove_checkpoint(api::NamedCall request);
  Task<api::Checkpoint> create_template(api::TemplateCall request);
  Task<api::Checkpoint> get_template(api::NamedCall request) const;
  Task<api::Templates> list_templates(api::Caller caller) const;
  Task<> remove_template(api::NamedCall request);
  Task<api::Volume> create_volume(api::VolumeCall request);
  Task<api::Volume> get_volume(api::NamedCall request) const;
  Task<api::Volumes> list_volumes(api::Caller caller) const;
  Task<> remove_volume(api::NamedCall request);

  Task<Plan> plan(const api::SandboxSpec& spec);
  [[nodiscard]] api::Sandbox with_token(const Entry& entry) const;
  [[nodiscard]] EntryPtr usable(const api::Caller& caller, const std::string& id) const;

  Config config_;
  Tokens tokens_;
  Table table_;
  Placement placement_{config_.defaults};
  Snapshots snapshots_;
  Volumes volumes_;
  Lifecycle::Parts parts_{config_, table_, placement_, snapshots_, volumes_, tasks()};
  Lifecycle lifecycle_;
  Checkpoints checkpoints_{table_.database(), lifecycle_, parts_};
};

}  // namespace cloche::core
