#include "core/sandboxes/service.h"

#include <cmath>

#include "core/sandboxes/attendance.h"
#include "core/sandboxes/egress.h"
#include "core/sandboxes/front_door.h"

namespace cloche::core {
namespace {

std::optional<Path> if_durable(Persistence persistence, const Path& path) {
  return persistence == Persistence::kDurable ? std::optional(path) : std::nullopt;
}

}  // namespace

SandboxService::SandboxService(Config config, const Path& config_dir, const Path& data_dir,
                               Persistence persistence,
                               const std::optional<std::string>& admin_token)
    : config_(std::move(config)),
      persistence_(persistence),
      tokens_(admin_token, if_durable(persistence, data_dir)),
      table_(if_durable(persistence, data_dir / "state.db"), tasks()),
      snapshots_(data_dir, persistence == Persistence::kDurable, table_.database(), tasks()),
      volumes_(data_dir, table_.database(), placement_, admission_),
      scheduler_(parts_, {.plan = std::bind_front(&SandboxService::plan, this),
                          .create = std::bind_front(&SandboxService::create_here, this)}) {
  tenants_.replace(read_roster(config_, config_dir));

  serve(api::sandboxes::kAuthenticate, &SandboxService::authenticate);
  serve(api::sandboxes::kCharge, &SandboxService::charge);
  serve(api::sandboxes::kResolve, &SandboxService::resolve);
  serve(api::sandboxes::kInfo, &SandboxService::info);
  serve(api::sandboxes::kLongestLease, &SandboxService::longest_lease);
  serve(api::sandboxes::kCheckTicket, &SandboxService::check_ticket);
  offer(api::sandboxes::kCreate, &SandboxService::create);
  offer(api::sandboxes::kGet, &SandboxService::get);
  offer(api::sandboxes::kGetToken, &SandboxService::get_token);
  offer(api::sandboxes::kLease, &SandboxService::lease);
  offer(api::sandboxes::kRemove, &SandboxService::remove);
  offer(api::sandboxes::kFork, &SandboxService::fork);
  offer(api::sandboxes::kHibernate, &SandboxService::hibernate);
  offer(api::sandboxes::kGetEgress, &SandboxService::get_egress);
  offer(api::sandboxes::kSetEgress, &SandboxService::set_egress);
  offer(api::sandboxes::kOperate, &SandboxService::operate);
  offer(api::sandboxes::kGrantPort, &SandboxService::grant_port);
  serve_selections();
  serve_stored();
  serve_operator();
  serve_members();
}

Task<> SandboxService::ready() {
  co_await activity_.find_listeners();
  if (persistence_ == Persistence::kDurable) {
    if (const std::optional<std::string> key = co_await cluster_.join()) {
      tokens_.share_key(*key);
      tasks().spawn(keep_settling());
    }
  }
  co_await checkpoints_.recover();
  co_await lifecycle_.recover();
  co_await volumes_.recover();
}

Task<api::Caller> SandboxService::authenticate(api::Credentials credentials) {
  std::optional<api::Caller> tenant = tenants_.owner_of(credentials.token);
  api::Caller caller = tenant ? std::move(*tenant) : tokens_.authenticate(credentials.token);
  tenants_.charge(payer_of(caller));
  co_return caller;
}

Task<> SandboxService::charge(api::Caller caller) {
  tenants_.require_current(caller);
  tenants_.charge(payer_of(caller));
  co_return;
}

Task<api::Shape> SandboxService::resolve(api::CreateCall request) {
  Plan planned = co_await plan(request);
  if (planned.snapshot) {
    co_await snapshots_.fetch(*planned.snapshot);
  }
  co_return std::move(planned.choice.shape);
}

Task<api::Lease> SandboxService::longest_lease(api::Empty /*nothing*/) const {
  co_return api::Lease{.ttl_seconds = config_.limits.max_ttl_seconds.value_or(0)};
}

Task<api::Info> SandboxService::info(api::Caller caller) {
  require_owner(caller);
  api::NodeInfo node = co_await call(api::node::kInfo, kNothing);
  api::Info info{.version = node.version, .defaults = config_.defaults};

  const std::vector<std::string> backends = co_await placement_.backends();
  for (const std::string& backend : backends) {
    try {
      info.backends.push_back(co_await placement_.describe(backend));
    } catch (const Error& error) {
      if (error.code() == Code::kCancelled) {
        throw;
      }
    }
  }
  if (caller.admin) {
    info.pools = co_await placement_.pool_statuses();
    info.plugins = std::move(node.plugins);
  }
  co_return info;
}

Task<api::Sandbox> SandboxService::create(const api::CreateCall& request) {
  require_owner(request.caller);
  validate(request);

  // A mount is a folder of this host's.
  const auto& key = request.idempotency_key;
  if (cluster_.is_joined() && !request.caller.hops && request.mounts.empty() &&
      !(key && table_.with_idempotency_key(request.caller.tenant, *key))) {
    api::Sandbox sandbox = co_await scheduler_.create(request);
    if (sandbox.node != cluster_.name()) {
      routing_.remember(sandbox.id, sandbox.node.value());
    }
    co_return sandbox;
  }
  Plan planned = co_await plan(request);
  co_return co_await create_here(request, std::move(planned));
}

Task<api::Sandbox> SandboxService::create_here(const api::CreateCall& request, Plan planned) {
  if (request.caller.tenant && tenants_.find(request.caller.tenant) == nullptr) {
    throw Error(Code::kUnsupported,
                concat("this node has no tenant ", quote(*request.caller.tenant)));
  }
  const EntryPtr entry = co_await lifecycle_.create(request, std::move(planned));
  co_return with_token(*entry);
}

Task<api::Sandbox> SandboxService::get(const api::SandboxCall& request) {
  const EntryPtr entry = visible(request.caller, request.id);
  if (!entry->is_live()) {
    entry->require_usable();
  }
  co_return view_of(entry->record, cluster_.name());
}

Task<api::Credentials> SandboxService::get_token(const api::SandboxCall& request) {
  co_return api::Credentials{
      .token = tokens_.for_sandbox(usable(request.caller, request.id)->record.id)};
}

Task<api::Sandbox> SandboxService::lease(const api::LeaseCall& request) {
  const EntryPtr entry = usable(request.caller, request.id);
  co_await lifecycle_.renew(entry, request.lease.ttl_seconds);
  co_return view_of(entry->record, cluster_.name());
}

Task<api::Empty> SandboxService::remove(const api::SandboxCall& request) {
  co_await lifecycle_.remove(visible(request.caller, request.id));
  co_return kNothing;
}

Task<api::Fork> SandboxService::fork(const api::ForkCall& request) {
  require_owner(request.caller);
  const EntryPtr parent = usable(request.caller, request.id);
  validate(request.spec);
  const Forked forked = co_await lifecycle_.fork(parent, request.spec);

  api::Fork fork{.contents = forked.contents, .pause_ms = forked.pause_ms};
  for (const EntryPtr& child : forked.children) {
    fork.sandboxes.push_back(with_token(*child));
  }
  co_return fork;
}

Task<api::Sandbox> SandboxService::hibernate(const api::SandboxCall& request) {
  const EntryPtr entry = usable(request.caller, request.id);
  co_await lifecycle_.hibernate(entry);
  co_return view_of(entry->record, cluster_.name());
}

Task<api::EgressStatus> SandboxService::get_egress(const api::SandboxCall& request) {
  return egress_status(usable(request.caller, request.id));
}

Task<api::EgressStatus> SandboxService::set_egress(const api::EgressCall& request) {
  const EntryPtr entry = usable(request.caller, request.id);
  co_await lifecycle_.amend(entry, change_egress(table_, entry, tenants_, request));
  co_return co_await egress_status(entry);
}

Task<RawJson> SandboxService::operate(const api::OperateCall& request, Fds& streams) {
  const EntryPtr entry = usable(request.caller, request.id);
  if (!entry->is_ready()) {
    co_await lifecycle_.wake(entry);
  }
  const api::Machine& machine = entry->record.machine.value();

  InSandbox<RawJson> job{
      .workplace = {.channel = machine.channel, .defaults = machine.image_config},
      .arguments = request.arguments};
  if (const auto& admission = entry->record.admission) {
    for (const auto& [name, value] : admission->env) {
      job.workplace.defaults.env[name] = value;
    }
  }
  for (const auto& [name, value] : entry->record.env) {
    job.workplace.defaults.env[name] = value;
  }

  Message message{.json = encode(job), .fds = std::exchange(streams, {})};
  Task<Message> work =
      call_raw("", request.interface.c_str(), request.method.c_str(), std::move(message));
  Message reply = co_await attend(entry, std::move(work), request.passive);
  co_return RawJson{.text = std::move(reply.json)};
}

Task<api::PortGrant> SandboxService::grant_port(const api::PortGrantCall& request) {
  const EntryPtr entry = usable(request.caller, request.id);
  co_return tokens_.grant_port(entry->record.id, request.spec.port,
                               now_ms() + std::llround(request.spec.ttl_seconds * 1000));
}

Task<api::PortGrant> SandboxService::check_ticket(api::Credentials ticket) {
  api::PortGrant grant = tokens_.check_ticket(ticket.token, now_ms());
  tenants_.charge(payer_of({.sandbox_id = grant.sandbox_id}));
  co_return grant;
}

Task<Plan> SandboxService::plan(const api::CreateCall& request) {
  if (request.spec.checkpoint || request.spec.template_name) {
    co_return co_await checkpoints_.plan(request.caller, request.spec);
  }
  Plan plain;
  plain.choice = co_await placement_.choose(request.spec);
  co_return plain;
}

api::Sandbox SandboxService::with_token(const Entry& entry) const {
  api::Sandbox sandbox = view_of(entry.record, cluster_.name());
  sandbox.token = tokens_.for_sandbox(sandbox.id);
  return sandbox;
}

TenantName SandboxService::payer_of(const api::Caller& caller) const {
  const EntryPtr own = caller.sandbox_id ? table_.lookup(*caller.sandbox_id) : nullptr;
  return own ? own->record.tenant : caller.tenant;
}

EntryPtr SandboxService::visible(const api::Caller& caller, const std::string& id) {
  EntryPtr entry = table_.find(id);
  if (!may_see(caller, entry->record.tenant)) {
    throw no_such_sandbox(id);
  }

  // The node that took the token could not tell whose it is.
  if (caller.sandbox_id && caller.hops) {
    tenants_.charge(entry->record.tenant);
  }
  return entry;
}

EntryPtr SandboxService::usable(const api::Caller& caller, const std::string& id) {
  EntryPtr entry = visible(caller, id);
  entry->require_usable();
  return entry;
}

}  // namespace cloche::core
