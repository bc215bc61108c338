#include "plugins/backends/pool/maker.h"

#include "cloche/api/commands.h"
#include "cloche/cache.h"
#include "cloche/call.h"
#include "cloche/host.h"
#include "cloche/random.h"
#include "libs/crypto/crypto.h"

namespace cloche::pool {
namespace {

constexpr double kWarmupSeconds = 600;
constexpr std::size_t kComplaintSize = 500;

Task<api::CommandResult> run(const api::Machine& machine, std::vector<std::string> argv) {
  return call(api::commands::kExec,
              {.workplace = {.channel = machine.channel, .defaults = machine.image_config},
               .arguments = {.argv = std::move(argv), .timeout_seconds = kWarmupSeconds}});
}

// The daemon's own way of starting a command is what gets warm, so it may even be missing.
Task<> run_throwaway(const api::Machine& machine) {
  return discard(run(machine, {"true"}));
}

Task<> warm_up(const api::Machine& machine, const Recipe& recipe) {
  for (const std::vector<std::string>& argv : recipe.warmup) {
    const api::CommandResult result = co_await run(machine, argv);
    if (result.exit_code != 0) {
      std::string complaint;
      append_to_tail(complaint, trim(result.error_output), kComplaintSize);
      throw Error(Code::kImageUnavailable,
                  concat("the pool's warm-up command ", quote(join(argv, " ")), " ended with code ",
                         result.exit_code, ": ", complaint));
    }
  }
}

Task<> warm_up_and_save(const api::Machine& machine, const Recipe& recipe) {
  co_await run_throwaway(machine);
  co_await warm_up(machine, recipe);

  const api::MachineHandle handle{.handle = machine.handle};
  co_await call(machine.backend, api::backend::kSaveGolden, handle);
}

// It is only a hint, so its failure is no news.
Task<> anticipate(api::MachineOrder order) {
  // Whoever has just got a clone is about to use it, and should have the CPU first.
  co_await sleep_for(std::chrono::milliseconds(20));
  try {
    co_await call(order.shape.backend, api::backend::kAnticipate, order);
  } catch (const Error& error) {
    log(CLOCHE_LOG_DEBUG, error.what());
  }
}

Task<> discard_golden(Path entry) {
  return blocking([entry = std::move(entry)] { withdraw_tree(entry); });
}

}  // namespace

Task<api::Machine> Maker::make(Recipe recipe, api::MachineOrder order) {
  order.shape = recipe.shape;
  if (order.shape.snapshot) {
    co_return co_await clone(order);
  }

  order.golden = co_await golden_for(recipe);
  if (order.golden) {
    std::optional<api::Machine> cloned = co_await try_clone(order);
    if (cloned) {
      co_return std::move(*cloned);
    }
    order.golden.reset();
  }

  api::Machine machine = co_await call(order.shape.backend, api::backend::kCreate, order);
  co_await or_undo(warm_up(machine, recipe), destroy(machine));
  co_return machine;
}

Task<api::Machine> Maker::make_warm(Recipe recipe, bool rehearse) {
  const api::MachineOrder order{.id = random_name()};
  api::Machine machine = co_await make(recipe, order);
  if (rehearse) {
    co_await or_undo(run_throwaway(machine), destroy(machine));
  }
  machine.source = api::Source::kWarm;
  co_return machine;
}

Task<std::optional<Path>> Maker::golden_for(Recipe recipe) {
  const bool possible = co_await can_snapshot(recipe.shape.backend);
  if (!possible) {
    co_return std::nullopt;
  }

  const api::Fingerprint fingerprint =
      co_await call(recipe.shape.backend, api::backend::kFingerprint, recipe.shape);
  const Path entry = goldens_ / sha256(fingerprint.digest + encode(recipe.warmup));
  try {
    if (!note_use(entry)) {
      co_await builds_.join(entry, build_golden(recipe, entry));
    }
    co_return entry;
  } catch (const Error& error) {
    // A cold machine would fail the same warm-up.
    if (error.code() == Code::kCancelled || error.code() == Code::kImageUnavailable) {
      throw;
    }
    log(CLOCHE_LOG_WARNING, "cannot make a golden snapshot, so booting cold: ", error.what());
    co_return std::nullopt;
  }
}

Task<bool> Maker::can_snapshot(std::string backend) {
  if (!can_snapshot_.contains(backend)) {
    const api::BackendInfo info = co_await call(backend, api::backend::kDescribe, kNothing);
    can_snapshot_[backend] = info.capabilities.golden_snapshots;
  }
  co_return can_snapshot_.at(backend);
}

Task<> Maker::build_golden(Recipe recipe, Path entry) {
  const auto draft = co_await CacheDraft::unless_present(entry);
  if (!draft) {
    co_return;
  }

  const api::Shape& shape = recipe.shape;
  log(CLOCHE_LOG_NOTICE, "making a golden snapshot of ", quote(shape.image), " with ", shape.cpus,
      " CPU and ", shape.memory_mb, " MiB; this happens once");
  const api::MachineOrder order{.id = "golden", .shape = shape, .golden_out = draft->folder()};
  const api::Machine machine = co_await call(shape.backend, api::backend::kCreate, order);
  co_await or_undo(warm_up_and_save(machine, recipe), destroy(machine));
  co_await draft->publish(entry);
}

Task<api::Machine> Maker::clone(api::MachineOrder order) {
  api::Machine machine = co_await call(order.shape.backend, api::backend::kCreate, order);
  if (work_ahead_) {
    tasks_->spawn(anticipate(order));
  }
  co_return machine;
}

Task<std::optional<api::Machine>> Maker::try_clone(api::MachineOrder order) {
  bool unfit = false;
  try {
    co_return co_await clone(order);
  } catch (const Error& error) {
    if (error.code() == Code::kCancelled) {
      throw;
    }
    unfit = error.code() == Code::kConflict;
    log(CLOCHE_LOG_WARNING, "cannot clone, so booting cold: ", error.what());
  }

  if (unfit) {
    co_await discard_golden(order.golden.value());
  }
  co_return std::nullopt;
}

Task<> destroy(const api::Machine& machine) {
  const api::MachineHandle handle{.handle = machine.handle};
  return discard(call(machine.backend, api::backend::kDestroy, handle));
}

}  // namespace cloche::pool
