#include "core/sandboxes/service.h"

#include <algorithm>
#include <cmath>

#include "core/sandboxes/egress.h"
#include "core/sandboxes/validation.h"

namespace cloche::core {
namespace {

// A stream breaks a moment before the backend can say why its machine ended.
constexpr auto kCauseWait = std::chrono::seconds(1);

std::optional<Path> if_durable(Persistence persistence, const Path& path) {
  return persistence == Persistence::kDurable ? std::optional(path) : std::nullopt;
}

bool is_selected(const Entry& entry, const api::SelectCall& selection) {
  return entry.is_live() && std::ranges::includes(entry.record.labels, selection.labels);
}

Task<> until_ended(EntryPtr entry) {
  while (entry->is_live()) {
    co_await entry->changed.wait();
  }
}

// Runs an operation in a guest. Expiry waits for it unless it is passive, and if the sandbox ends
// under it, the error says how.
Task<Message> attend(EntryPtr entry, Task<Message> operation, bool passive) {
  const std::stop_token stop = co_await ThisStopToken();
  entry->operations += passive ? 0 : 1;
  operation.start(stop);
  co_await operation.finished();
  if (!passive && --entry->operations == 0) {
    entry->changed.notify();
  }

  if (operation.error() && Error::from(operation.error()).code() == Code::kSandboxLost) {
    Task<> ending = within(kCauseWait, "", until_ended(entry));
    ending.start(stop);
    co_await ending.finished();

    entry->require_running();
    throw Error(Code::kInternal, Error::from(operation.error()).what());
  }
  co_return operation.result();
}

}  // namespace

SandboxService::SandboxService(Config config, const Path& data_dir, Persistence persistence,
                               const std::optional<std::string>& admin_token)
    : config_(std::move(config)),
      tokens_(admin_token, if_durable(persistence, data_dir)),
      table_(if_durable(persistence, data_dir / "state.db"), tasks()),
      lifecycle_(config_, persistence, table_, placement_, tasks()) {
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
  serve(api::sandboxes::kGetEgress, &SandboxService::get_egress);
  serve(api::sandboxes::kSetEgress, &SandboxService::set_egress);
  serve(api::sandboxes::kOperate, &SandboxService::operate);
  serve(api::sandboxes::kGrantPort, &SandboxService::grant_port);
  serve(api::sandboxes::kCheckTicket, &SandboxService::check_ticket);
}

Task<api::Caller> SandboxService::authenticate(api::Credentials credentials) {
  co_return tokens_.authenticate(credentials.token);
}

Task<api::Shape> SandboxService::resolve(api::SandboxSpec spec) {
  Choice choice = co_await placement_.choose(spec);
  co_return std::move(choice.shape);
}

// NOLINTNEXTLINE(readability-make-member-function-const): serve() takes none that is.
Task<api::Lease> SandboxService::longest_lease(api::Empty /*nothing*/) {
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

  const EntryPtr entry = co_await lifecycle_.create(request);
  api::Sandbox sandbox = view_of(entry->record);
  sandbox.token = tokens_.for_sandbox(sandbox.id);
  co_return sandbox;
}

Task<api::Sandbox> SandboxService::get(api::SandboxCall request) {
  require_access(request.caller, request.id);
  const EntryPtr entry = table_.find(request.id);
  if (!entry->is_live()) {
    entry->require_running();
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
  const EntryPtr entry = running(request.caller, request.id);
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
    if (is_selected(*entry, request) && entry->record.state == api::SandboxState::kRunning) {
      result.deleted.push_back(entry->record.id);
      removals.push_back(lifecycle_.remove(entry));
    }
  }
  co_await all_of(std::move(removals));
  co_return result;
}

Task<api::EgressStatus> SandboxService::get_egress(api::SandboxCall request) {
  return egress_status(running(request.caller, request.id));
}

Task<api::EgressStatus> SandboxService::set_egress(api::EgressCall request) {
  const EntryPtr entry = running(request.caller, request.id);
  co_await change_egress(table_, entry, request);
  co_return co_await egress_status(entry);
}

Task<RawJson> SandboxService::operate(api::OperateCall request, Fds& streams) {
  const EntryPtr entry = running(request.caller, request.id);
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
  const EntryPtr entry = running(request.caller, request.id);
  co_return tokens_.grant_port(entry->record.id, request.spec.port,
                               now_ms() + std::llround(request.spec.ttl_seconds * 1000));
}

Task<api::PortGrant> SandboxService::check_ticket(api::Credentials ticket) {
  co_return tokens_.check_ticket(ticket.token, now_ms());
}

EntryPtr SandboxService::running(const api::Caller& caller, const std::string& id) const {
  require_access(caller, id);
  EntryPtr entry = table_.find(id);
  entry->require_running();
  return entry;
}

}  // namespace cloche::core
