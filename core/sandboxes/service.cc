#include "core/sandboxes/service.h"

#include <algorithm>
#include <cmath>

#include "core/sandboxes/attendance.h"
#include "core/sandboxes/egress.h"
#include "core/sandboxes/validation.h"

namespace cloche::core {
namespace {

std::optional<Path> if_durable(Persistence persistence, const Path& path) {
  return persistence == Persistence::kDurable ? std::optional(path) : std::nullopt;
}

bool is_selected(const Entry& entry, const api::SelectCall& selection) {
  return entry.is_live() && std::ranges::includes(entry.record.labels, selection.labels);
}

// Another call may delete it first.
Task<> unless_gone(Task<> removal) {
  try {
    co_await removal;
  } catch (const Error& error) {
    if (error.code() != Code::kNotFound) {
      throw;
    }
  }
}

}  // namespace

SandboxService::SandboxService(Config config, const Path& data_dir, Persistence persistence,
                               const std::optional<std::string>& admin_token)
    : config_(std::move(config)),
      tokens_(admin_token, if_durable(persistence, data_dir)),
      table_(if_durable(persistence, data_dir / "state.db"), tasks()),
      snapshots_(data_dir, persistence == Persistence::kDurable, table_.database(), tasks()),
      volumes_(data_dir, table_.database(), placement_),
      lifecycle_(persistence, parts_) {
  serve(api::sandboxes::kAuthenticate, &SandboxService::authenticate);
  serve(api::sandboxes::kResolve, &SandboxService::resolve);
  serve(api::sandboxes::kInfo, &SandboxService::info);
  serve(api::sandboxes::kCreate, &SandboxService::create);
  serve(api::sandboxes::kGet, &SandboxService::get);
  serve(api::sandboxes::kList, &SandboxService::list);
  serve(api::sandboxes::kLease, &SandboxService::lease);
  serve(api::sandboxes::kLongestLease, &SandboxService::longest_lease);
  serve(api::sandboxes::kRemove, &SandboxService::remove);
  serve(api::sandboxes::kRemoveSelected, &SandboxService::remove_selected);
  serve(api::sandboxes::kFork, &SandboxService::fork);
  serve(api::sandboxes::kHibernate, &SandboxService::hibernate);
  serve(api::sandboxes::kGetEgress, &SandboxService::get_egress);
  serve(api::sandboxes::kSetEgress, &SandboxService::set_egress);
  serve(api::sandboxes::kOperate, &SandboxService::operate);
  serve(api::sandboxes::kGrantPort, &SandboxService::grant_port);
  serve(api::sandboxes::kCheckTicket, &SandboxService::check_ticket);
  serve_stored();
}

Task<> SandboxService::ready() {
  co_await checkpoints_.recover();
  co_await lifecycle_.recover();
  co_await volumes_.recover();
}

Task<api::Caller> SandboxService::authenticate(api::Credentials credentials) {
  co_return tokens_.authenticate(credentials.token);
}

Task<api::Shape> SandboxService::resolve(api::SandboxSpec spec) {
  Plan planned = co_await plan(spec);
  co_return std::move(planned.choice.shape);
}

Task<api::Lease> SandboxService::longest_lease(api::Empty /*nothing*/) const {
  co_return api::Lease{.ttl_seconds = config_.limits.max_ttl_seconds.value_or(0)};
}

Task<api::Info> SandboxService::info(api::Caller caller) {
  require_admin(caller);
  api::NodeInfo node = co_await call(api::node::kInfo, kNothing);
  api::Info info{
      .version = node.version, .defaults = config_.defaults, .plugins = std::move(node.plugins)};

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
  info.pools = co_await placement_.pool_statuses();
  co_return info;
}

Task<api::Sandbox> SandboxService::create(api::CreateCall request) {
  require_admin(request.caller);
  validate(request);

  Plan planned = co_await plan(request.spec);
  const EntryPtr entry = co_await lifecycle_.create(request, std::move(planned));
  co_return with_token(*entry);
}

Task<api::Sandbox> SandboxService::get(api::SandboxCall request) {
  require_access(request.caller, request.id);
  const EntryPtr entry = table_.find(request.id);
  if (!entry->is_live()) {
    entry->require_usable();
  }
  co_return view_of(entry->record);
}

Task<api::SandboxPage> SandboxService::list(api::SelectCall request) {
  require_admin(request.caller);
  const std::optional<Row> first = parse_integer(request.cursor.value_or("0"));
  if (!first) {
    throw Error(Code::kInvalidArgument, "\"cursor\" must be the next_cursor of an earlier page");
  }

  api::SandboxPage page;
  const auto& entries = table_.entries();
  for (auto next = entries.lower_bound(*first); next != entries.end() && !page.next_cursor;
       ++next) {
    if (!is_selected(*next->second, request)) {
      continue;
    }
    if (std::cmp_less(page.sandboxes.size(), request.limit)) {
      page.sandboxes.push_back(view_of(next->second->record));
    } else {
      page.next_cursor = std::to_string(next->first);
    }
  }
  co_return page;
}

Task<api::Sandbox> SandboxService::lease(api::LeaseCall request) {
  const EntryPtr entry = usable(request.caller, request.id);
  lifecycle_.renew(entry, request.lease.ttl_seconds);
  co_return view_of(entry->record);
}

Task<> SandboxService::remove(api::SandboxCall request) {
  require_access(request.caller, request.id);
  co_await lifecycle_.remove(table_.find(request.id));
}

Task<api::Deleted> SandboxService::remove_selected(api::SelectCall request) {
  require_admin(request.caller);
  if (request.labels.empty()) {
    throw Error(Code::kInvalidArgument,
                "deleting many sandboxes needs at least one label to select by");
  }

  api::Deleted result;
  std::vector<Task<>> removals;
  for (const auto& [row, entry] : table_.entries()) {
    if (is_selected(*entry, request) && entry->record.state != api::SandboxState::kCreating) {
      result.deleted.push_back(entry->record.id);
      removals.push_back(unless_gone(lifecycle_.remove(entry)));
    }
  }
  co_await all_of(std::move(removals));
  co_return result;
}

Task<api::Fork> SandboxService::fork(api::ForkCall request) {
  require_admin(request.caller);
  validate(request.spec);
  const Forked forked = co_await lifecycle_.fork(usable(request.caller, request.id), request.spec);

  api::Fork fork{.contents = forked.contents, .pause_ms = forked.pause_ms};
  for (const EntryPtr& child : forked.children) {
    fork.sandboxes.push_back(with_token(*child));
  }
  co_return fork;
}

Task<api::Sandbox> SandboxService::hibernate(api::SandboxCall request) {
  const EntryPtr entry = usable(request.caller, request.id);
  co_await lifecycle_.hibernate(entry);
  co_return view_of(entry->record);
}

Task<api::EgressStatus> SandboxService::get_egress(api::SandboxCall request) {
  return egress_status(usable(request.caller, request.id));
}

Task<api::EgressStatus> SandboxService::set_egress(api::EgressCall request) {
  const EntryPtr entry = usable(request.caller, request.id);
  co_await change_egress(table_, entry, request);
  co_return co_await egress_status(entry);
}

Task<RawJson> SandboxService::operate(api::OperateCall request, Fds& streams) {
  const EntryPtr entry = usable(request.caller, request.id);
  if (!entry->is_ready()) {
    co_await lifecycle_.wake(entry);
  }
  const api::Machine& machine = entry->record.machine.value();

  InSandbox<RawJson> job{
      .workplace = {.channel = machine.channel, .defaults = machine.image_config},
      .arguments = std::move(request.arguments)};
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

Task<api::PortGrant> SandboxService::grant_port(api::PortGrantCall request) {
  const EntryPtr entry = usable(request.caller, request.id);
  co_return tokens_.grant_port(entry->record.id, request.spec.port,
                               now_ms() + std::llround(request.spec.ttl_seconds * 1000));
}

Task<api::PortGrant> SandboxService::check_ticket(api::Credentials ticket) {
  co_return tokens_.check_ticket(ticket.token, now_ms());
}

Task<Plan> SandboxService::plan(const api::SandboxSpec& spec) {
  if (spec.checkpoint || spec.template_name) {
    co_return co_await checkpoints_.plan(spec);
  }
  Plan plain;
  plain.choice = co_await placement_.choose(spec);
  co_return plain;
}

api::Sandbox SandboxService::with_token(const Entry& entry) const {
  api::Sandbox sandbox = view_of(entry.record);
  sandbox.token = tokens_.for_sandbox(sandbox.id);
  return sandbox;
}

EntryPtr SandboxService::usable(const api::Caller& caller, const std::string& id) const {
  require_access(caller, id);
  EntryPtr entry = table_.find(id);
  entry->require_usable();
  return entry;
}

}  // namespace cloche::core
