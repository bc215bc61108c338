#include "sdk/cli/fresh_sandbox.h"

#include <unistd.h>

#include <condition_variable>
#include <mutex>

#include "cloche/signals.h"
#include "sdk/cli/commands.h"
#include "sdk/cli/copier.h"
#include "sdk/cpp/interruption.h"

namespace cloche::cli {
namespace {

// We renew it, so this only bounds what a killed client leaves on a node.
constexpr double kLoanTtlSeconds = 10;

void give_back(const NodeAddress& address, const std::string& id) {
  try {
    Client(address).remove(id);
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): it is gone, or its lease sees to that.
  }
}

void keep_renewing(const std::stop_token& stop, const NodeAddress& address, const std::string& id,
                   double ttl_seconds) {
  block_all_signals();
  const std::chrono::duration<double> interval(ttl_seconds / 3);

  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any never;
  while (!never.wait_for(lock, stop, interval, [&stop] { return stop.stop_requested(); })) {
    try {
      Client(address).set_lease(id, ttl_seconds);
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the main thread meets the same.
    }
  }
}

}  // namespace

Loan::Loan(const NodeAddress& address, const std::string& id, std::optional<double> ttl_seconds)
    : give_back_([address, id] { give_back(address, id); }) {
  on_interruption(give_back_);
  if (ttl_seconds) {
    renewal_ = std::jthread(keep_renewing, address, id, *ttl_seconds);
  }
}

Loan::~Loan() {
  yield_to_interruption();
  if (give_back_) {
    give_back_();
  }
}

FreshSandbox::FreshSandbox(const SandboxFlags& flags, const ProgramFlags& program) {
  const api::SandboxSpec spec = flags.spec(program.env);
  const std::vector<CopyPair> copies = flags.copies_in();
  start(flags, [&spec](Client& /*client*/) { return api::SandboxSpec(spec); });

  for (const CopyPair& pair : copies) {
    Copier(client(), id_, {.user = program.user}).push(pair.from, pair.to);
  }
}

FreshSandbox::FreshSandbox(const SandboxFlags& flags,
                           const std::function<api::SandboxSpec(Client&)>& order) {
  start(flags, order);
}

void FreshSandbox::start(const SandboxFlags& flags,
                         const std::function<api::SandboxSpec(Client&)>& order) {
  if (!flags.uses_running_node()) {
    client_ = Client(node_.emplace(flags.private_node("http")).address()).with_retries(0);
    create(order(client()));
    return;
  }

  flags.check_for_running_node();
  client_ = connect();
  api::SandboxSpec spec = order(client());
  const auto renewed = spec.ttl_seconds ? std::nullopt : std::optional(kLoanTtlSeconds);
  spec.ttl_seconds = spec.ttl_seconds.value_or(kLoanTtlSeconds);
  create(spec);
  loan_.emplace(client().address(), id_, renewed);
}

void FreshSandbox::create(const api::SandboxSpec& spec) {
  const api::Sandbox sandbox = client().create(spec);
  if (!spec.backend && !spec.checkpoint && !spec.template_name &&
      sandbox.isolation != api::Isolation::kKvm && ::isatty(STDERR_FILENO) == 1) {
    complain(concat("using the ", sandbox.backend, " backend, with isolation ",
                    name_of(sandbox.isolation), "; `cloche doctor` says why"));
  }
  id_ = sandbox.id;
}

}  // namespace cloche::cli
