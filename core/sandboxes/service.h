// The core's sandboxes/1, checkpoints/1, volumes/1, service/1 and member/1. Each operation checks
// the caller and the request, and is then done here once, whichever transport it came by.
#pragma once

#include "cloche/plugin.h"
#include "cloche/sandbox_method.h"
#include "core/cluster/routing.h"
#include "core/cluster/scheduler.h"
#include "core/sandboxes/checkpoints.h"
#include "core/sandboxes/tokens.h"

namespace cloche::core {

class SandboxService : public Plugin {
 public:
  static constexpr std::array kInterfaces{api::sandboxes::kInterface, api::checkpoints::kInterface,
                                          api::volumes::kInterface, api::service::kInterface,
                                          api::member::kInterface};

  SandboxService(Config config, const Path& config_dir, const Path& data_dir,
                 Persistence persistence, const std::optional<std::string>& admin_token);

  Task<> ready() override;

  // The settings are the whole config.
  Change prepare_reload(const api::Setup& setup) override;

 private:
  // In front_door.h. Like serve(), for what a client asks: it is recorded, and if it is about a
  // sandbox that another node has, done there.
  template <class Call, class Reply, class Member>
  void offer(Method<Call, Reply> method, Member handler);
  template <class Call, class Reply, class Member>
  Task<Message> answer(Method<Call, Reply> method, Member handler, Message message);
  template <class Call, class Reply, class Member>
  Task<std::optional<std::string>> attempt(Method<Call, Reply> method, Member handler,
                                           const Call& request, Fds& fds,
                                           api::Operation& operation);

  // service.cc
  Task<api::Caller> authenticate(api::Credentials credentials);
  Task<> charge(api::Caller caller);
  Task<api::Shape> resolve(api::CreateCall request);
  Task<api::Lease> longest_lease(api::Empty nothing) const;
  Task<api::Info> info(api::Caller caller);
  Task<api::Sandbox> create(const api::CreateCall& request);
  Task<api::Sandbox> create_here(const api::CreateCall& request, Plan planned);
  Task<api::Sandbox> get(const api::SandboxCall& request);
  Task<api::Credentials> get_token(const api::SandboxCall& request);
  Task<api::Sandbox> lease(const api::LeaseCall& request);
  Task<api::Empty> remove(const api::SandboxCall& request);
  Task<api::Fork> fork(const api::ForkCall& request);
  Task<api::Sandbox> hibernate(const api::SandboxCall& request);
  Task<api::EgressStatus> get_egress(const api::SandboxCall& request);
  Task<api::EgressStatus> set_egress(const api::EgressCall& request);
  Task<RawJson> operate(const api::OperateCall& request, Fds& streams);
  Task<api::PortGrant> grant_port(const api::PortGrantCall& request);
  Task<api::PortGrant> check_ticket(api::Credentials ticket);

  // selection_service.cc
  void serve_selections();
  Task<api::SandboxPage> list(const api::SelectCall& request);
  [[nodiscard]] api::SandboxPage list_here(const api::SelectCall& request) const;
  Task<api::Deleted> remove_selected(const api::SelectCall& request);

  // stored_service.cc
  void serve_stored();
  Task<api::Checkpoint> create_checkpoint(const api::CheckpointCall& request);
  Task<api::Checkpoint> get_checkpoint(const api::NamedCall& request);
  Task<api::Checkpoints> list_checkpoints(const api::CheckpointQuery& query);
  Task<api::Empty> remove_checkpoint(const api::NamedCall& request);
  Task<api::Checkpoint> create_template(const api::TemplateCall& request);
  Task<api::Checkpoint> get_template(const api::NamedCall& request);
  Task<api::Templates> list_templates(const api::Caller& caller);
  Task<api::Empty> remove_template(const api::NamedCall& request);
  Task<api::Volume> create_volume(const api::VolumeCall& request);
  Task<api::Volume> get_volume(const api::NamedCall& request);
  Task<api::Volumes> list_volumes(const api::Caller& caller);
  Task<api::Empty> remove_volume(const api::NamedCall& request);
  Task<std::optional<api::Volume>> find_volume(const api::NamedCall& request);

  // operator_service.cc
  void serve_operator();
  Task<api::Nodes> nodes(api::Caller caller);
  Task<api::Tenants> tenants(api::Caller caller);
  Task<> follow(api::Caller caller, Fds& fds);
  Task<> flush(api::Empty nothing);
  Task<api::Drain> drain(const api::Caller& caller);
  Task<> move_or_explain(EntryPtr entry, api::Drain& drain);
  Task<api::Empty> undrain(const api::Caller& caller);
  Task<api::PoolStatuses> pools(api::Caller caller);
  Task<api::PoolStatuses> set_pools(const api::PoolsCall& request);
  Task<api::Reloaded> reload(const api::Caller& caller);

  // member_service.cc
  void serve_members();
  Task<api::NodeStatus> report(api::Empty nothing);
  Task<> observe(api::News news);
  Task<api::NodeStatus> confer(api::NodeStatus theirs);
  Task<api::Title> find(api::Title wanted);
  Task<> adopt(api::Handover handover);
  Task<> refresh(api::Empty nothing);
  Task<> keep_settling();

  Task<Plan> plan(const api::CreateCall& request);
  [[nodiscard]] Roster read_roster(const Config& config, const Path& config_dir) const;
  [[nodiscard]] api::Sandbox with_token(const Entry& entry) const;

  // The caller's tenant, or that of its sandbox if that is here.
  [[nodiscard]] TenantName payer_of(const api::Caller& caller) const;

  // To a tenant, another's sandbox is exactly as one that does not exist.
  EntryPtr visible(const api::Caller& caller, const std::string& id);
  EntryPtr usable(const api::Caller& caller, const std::string& id);

  Config config_;
  Persistence persistence_;
  Tokens tokens_;
  Tenants tenants_;
  Cluster cluster_{tenants_};
  Admission admission_{config_, tenants_, cluster_, tasks()};
  Activity activity_{cluster_, tenants_, tasks()};
  Table table_;
  Placement placement_{config_.defaults};
  Snapshots snapshots_;
  Volumes volumes_;
  Lifecycle::Parts parts_{config_, tenants_,   cluster_,   admission_, activity_,
                          table_,  placement_, snapshots_, volumes_,   tasks()};
  Lifecycle lifecycle_{persistence_, parts_};
  Checkpoints checkpoints_{lifecycle_, parts_};
  Routing routing_{cluster_, lifecycle_, table_};
  Scheduler scheduler_;

  bool is_unsettled_ = false;  // The cluster has changed in a way that leaves us work.
  Signal unsettled_;
};

}  // namespace cloche::core
