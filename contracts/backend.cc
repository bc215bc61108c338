// backend/1: the life of a machine. And pool/1, whose provider is a backend that only creates.
#include "contracts/backend.h"

#include "cloche/api/guest.h"
#include "cloche/api/pool.h"
#include "cloche/random.h"

namespace cloche::contracts {
namespace {

namespace backend = api::backend;

constexpr auto kGlance = std::chrono::milliseconds(100);

Task<> describes_itself(Trial& trial) {
  const api::BackendInfo first = co_await describe_subject(trial);
  const api::BackendInfo second = co_await describe_subject(trial);
  expect(first == second, "its answer changed from ", encode(first), " to ", encode(second));

  for (const std::string& limit : first.unenforced) {
    expect(limit == "cpus" || limit == "memory_mb" || limit == "disk_mb", quote(limit),
           " is not a limit that can be unenforced");
  }
}

Task<> makes_separate_machines(Trial& trial) {
  const api::MachineOrder order = co_await order_from_subject(trial);
  const api::Machine one = co_await trial.ask(backend::kCreate, order);
  expect_text("the machine's id", one.id, order.id);
  expect_text("its host name", co_await run_in(one, "uname -n"), order.id + "\n");

  const api::BackendInfo info = co_await call(order.shape.backend, backend::kDescribe, kNothing);
  expect_text("its isolation", name_of(one.isolation), name_of(info.isolation));

  const api::MachineOrder next = co_await order_from_subject(trial);
  const api::Machine other = co_await make_machine(next);
  expect(one.handle != other.handle, "two machines have one handle");
  co_await run_in(one, "echo own >note");
  co_await run_in(other, "test ! -e note");

  co_await all_of(discard(tell(one, backend::kDestroy)), discard(tell(other, backend::kDestroy)));
}

Task<> ends_a_machine(Trial& trial) {
  const api::MachineOrder order = co_await order_from_subject(trial);
  const api::Machine machine = co_await make_machine(order);
  const bool has_ended = co_await ends_within(kGlance, discard(tell(machine, backend::kWait)));
  expect(!has_ended, "`wait` replied while the machine ran");

  co_await tell(machine, backend::kKeep);
  co_await all_of(discard(tell(machine, backend::kWait)),
                  discard(tell(machine, backend::kDestroy)));
  const std::optional<Error> silence =
      co_await failure_in(discard(call(api::guest::kPing, machine.channel)));
  expect(silence.has_value(), "the guest still answers after `destroy`");

  co_await tell(machine, backend::kDestroy);
}

Task<> refuses_an_unknown_image(Trial& trial) {
  api::MachineOrder order = co_await order_from_subject(trial);
  order.shape.image = random_name();
  co_await expect_failure(Code::kImageUnavailable, "`create`", trial.ask(backend::kCreate, order));
}

Task<> answers_a_cancelled_create(Trial& trial) {
  const api::MachineOrder order = co_await order_from_subject(trial);
  api::Machine machine;
  const bool is_made = co_await ends_within(std::chrono::milliseconds(1),
                                            keep(trial.ask(backend::kCreate, order), machine));
  if (is_made) {
    co_await tell(machine, backend::kDestroy);
  }
}

Task<> restores_goldens(Trial& trial) {
  const api::BackendInfo info = co_await describe_subject(trial);
  require_capability(info.capabilities.golden_snapshots, "golden_snapshots");

  api::MachineOrder order = co_await order_from_subject(trial);
  api::Shape larger = order.shape;
  larger.memory_mb *= 2;
  const api::Fingerprint first = co_await trial.ask(backend::kFingerprint, order.shape);
  const api::Fingerprint again = co_await trial.ask(backend::kFingerprint, order.shape);
  const api::Fingerprint other = co_await trial.ask(backend::kFingerprint, larger);
  expect(first == again && first != other, "a fingerprint does not follow its shape");

  // The pool makes a golden if there is none, and says where the machine came from.
  const api::Machine clone = co_await make_machine(order);
  const std::vector<std::string> pools = co_await providers_of(api::pool::kInterface);
  expect(pools.empty() || clone.source == api::Source::kClone, "a golden could not be used");
  co_await tell(clone, backend::kDestroy);

  order.golden = trial.new_folder();
  co_await expect_failure(Code::kConflict, "a create from an empty golden",
                          trial.ask(backend::kCreate, order));
}

Task<> claims_without_waiting(Trial& trial) {
  const api::Shape unheard_of{.backend = random_name(), .image = random_name()};
  api::Claim claim;
  const bool is_prompt =
      co_await ends_within(kGlance, keep(trial.ask(api::pool::kClaim, unheard_of), claim));
  expect(is_prompt && !claim.machine, "a shape that has no stock should get nothing, at once");
}

Task<> reports_its_stock(Trial& trial) {
  const api::TemplateChange change{.name = random_name()};
  co_await trial.ask(api::pool::kRefresh, change);

  const api::PoolStatuses statuses = co_await trial.ask(api::pool::kStatus, kNothing);
  for (const api::PoolStatus& pool : statuses.pools) {
    expect(pool.warm >= 0 && pool.starting >= 0, "a count is negative in ", encode(pool));
  }
}

constexpr auto kBackendChecks = std::to_array<Check>({
    {"describes itself the same way each time", describes_itself},
    {"makes separate machines, with the id and the isolation that were promised",
     makes_separate_machines},
    {"ends a machine, tells who waits, and takes a second destroy", ends_a_machine},
    {"refuses an unknown image", refuses_an_unknown_image},
    {"answers a create that is cancelled", answers_a_cancelled_create},
    {"saves and restores goldens, and refuses an unfit one", restores_goldens},
});

constexpr auto kPoolChecks = std::to_array<Check>({
    {"answers a claim without waiting", claims_without_waiting},
    {"reports its stock, and takes news of any template", reports_its_stock},
});

}  // namespace

Task<api::BackendInfo> describe_subject(Trial& trial) {
  if (trial.provides(api::pool::kInterface)) {
    throw Inapplicable("a pool only creates");
  }
  co_return co_await trial.ask(backend::kDescribe, kNothing);
}

Task<api::MachineOrder> order_from_subject(const Trial& trial) {
  return Trial::order_for(trial.subject());
}

void require_capability(bool is_declared, std::string_view name) {
  if (!is_declared) {
    throw Inapplicable(concat("it does not declare `", name, "`"));
  }
}

constinit const Suite kBackendSuite{backend::kInterface, kPatientSeconds, kBackendChecks};
constinit const Suite kPoolSuite{api::pool::kInterface, kPromptSeconds, kPoolChecks};

}  // namespace cloche::contracts
