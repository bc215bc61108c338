#include "libs/jail/jailed_backend.h"

#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>

#include "cloche/api/guest_transport.h"
#include "cloche/claim.h"
#include "cloche/program.h"
#include "cloche/random.h"
#include "cloche/sockets.h"
#include "cloche/stream.h"
#include "libs/jail/means.h"
#include "libs/jail/protocol.h"

namespace cloche::jail {
namespace {

void tell(const Fd& lifeline, char order) {
  ::send(lifeline.get(), &order, 1, MSG_NOSIGNAL);
}

Fd reconnect(const Path& folder) {
  try {
    return connect_unix(folder / kKeeperSocket);
  } catch (const Error& error) {
    if (error.os_error() != ENOENT && error.os_error() != ECONNREFUSED) {
      throw;
    }
    return {};
  }
}

}  // namespace

JailedBackend::JailedBackend(api::Setup setup, std::string kind)
    : setup_(std::move(setup)), seals_(std::move(kind)) {
  serve(api::backend::kKeep, &JailedBackend::keep);
  serve(api::backend::kDestroy, &JailedBackend::destroy);
  serve(api::backend::kWait, &JailedBackend::wait);
  serve(api::backend::kAdopt, &JailedBackend::adopt);
  serve(api::backend::kRemoveVolume, &JailedBackend::remove_volume);
}

Task<> JailedBackend::start() {
  means_ = co_await survey_host(support_file(kKeeperProgram));
  make_private_dirs(setup_.data_dir);
  tasks().spawn(sweep_cgroups());
}

Task<> JailedBackend::stop() {
  std::vector<Task<>> endings;
  for (const auto& [handle, jail] : jails_) {
    if (!jail->kept) {
      endings.push_back(discard(end_jail(handle)));
    } else if (jail->keeper) {
      jail->keeper->detach();
    }
  }
  co_await all_of(std::move(endings));
  co_await monitors_.stop();
}

Task<bool> JailedBackend::has_transport(std::string name) {
  const std::vector<std::string> running = co_await providers_of(api::guest_transport::kInterface);
  co_return std::ranges::find(running, name) != running.end();
}

Task<> JailedBackend::require_transport(std::string name) {
  const bool running = co_await has_transport(name);
  if (!running) {
    throw Error(Code::kUnsupported,
                concat("it requires the plugin ", quote(name), ", which is not running"));
  }
}

Task<std::string> JailedBackend::launch(std::function<Order(const Path&)> prepare) {
  return launch_keeper([this, prepare = std::move(prepare)](const Path& folder) {
    Order order = prepare(folder);
    order.spec.folder = folder;
    order.spec.means = means_;
    order.spec.descriptors = std::ssize(order.fds);
    return Keeper{.program = support_file(kKeeperProgram),
                  .order = encode(order.spec),
                  .fds = std::move(order.fds)};
  });
}

Task<std::string> JailedBackend::launch_keeper(std::function<Keeper(const Path&)> prepare) {
  const std::string handle = random_name();
  const Path folder = folder_of(handle);
  const auto jail = std::make_shared<Jail>();

  const auto start_keeper = [&] {
    make_private_dirs(folder);
    const Keeper keeper = prepare(folder);
    const Fd order = make_memory_file("order", keeper.order);
    const Fd listener = listen_unix(folder / kKeeperSocket);
    jail->lifeline = connect_unix(folder / kKeeperSocket);

    Program program{.argv = {keeper.program},
                    .fds = {order.get(), listener.get(), -1},
                    .env = std::vector<std::string>()};
    for (const Fd& fd : keeper.fds) {
      program.fds.push_back(fd.get());
    }
    jail->keeper = std::make_unique<Process>(program);
  };
  const auto clear_away = [&folder] { remove_tree(folder); };
  co_await or_undo(blocking(start_keeper), blocking(clear_away));

  track(handle, jail);
  co_return handle;
}

Task<> JailedBackend::bring_up(std::string handle, Duration limit, Task<> steps) {
  const std::string late = concat("it did not answer within ",
                                  std::chrono::ceil<std::chrono::seconds>(limit).count(), " s");
  std::optional<Error> failure;
  try {
    co_await within(limit, late, guarded(std::move(steps), fail_when_ended(handle)));
    co_return;
  } catch (...) {
    failure = Error::current();
  }

  // A dying guest closes its socket before it says why, and must not be cut short.
  const bool just_died = failure->code() == Code::kSandboxLost;
  if (just_died) {
    co_await quietly(within(std::chrono::seconds(1), "", discard(until_ended(handle))));
  }

  const std::string cause = co_await shielded(end_jail(handle));
  throw Error(just_died ? Code::kInternal : failure->code(),
              concat("cannot start the ", setup_.instance,
                     " guest: ", just_died ? "" : concat(failure->what(), "; "), cause));
}

Task<std::string> JailedBackend::until_ended(std::string handle) {
  const auto found = jails_.find(handle);
  if (found == jails_.end()) {
    co_return "it ended while its node was not running";
  }

  const std::shared_ptr<Jail> jail = found->second;
  while (!jail->cause) {
    co_await jail->ended.wait();
  }
  co_return *jail->cause;
}

Task<std::string> JailedBackend::end_jail(std::string handle) {
  if (const auto found = jails_.find(handle); found != jails_.end()) {
    found->second->kept = false;
    tell(found->second->lifeline, kEnd);
    ::shutdown(found->second->lifeline.get(), SHUT_WR);
  }

  std::string cause = co_await shielded(until_ended(handle));
  jails_.erase(handle);
  on_destroyed(handle);
  co_return cause;
}

Task<std::int64_t> JailedBackend::seal_snapshot(api::SnapshotOrder order,
                                                std::optional<RawJson> machine) {
  const snapshot::Manifest manifest{.contents = order.contents,
                                    .image_digest = order.machine.image_digest,
                                    .machine = std::move(machine)};
  if (order.durable) {
    const api::ImageDigests image{.digests = {manifest.image_digest}};
    co_await call(api::images::kKeep, image);
  }

  std::int64_t bytes = 0;
  const auto seal = [&] { bytes = seals_.seal(order.folder, manifest, order.durable); };
  co_await blocking(seal);
  co_return bytes;
}

Task<snapshot::Manifest> JailedBackend::verify_snapshot(Path folder) {
  snapshot::Manifest manifest;
  const auto verify = [&] { manifest = seals_.verify(folder); };
  co_await blocking(verify);
  co_return manifest;
}

Task<api::Image> JailedBackend::image_for(api::Shape shape) {
  api::ImageName name{.name = shape.image};
  if (shape.snapshot) {
    snapshot::Manifest manifest = co_await verify_snapshot(*shape.snapshot);
    name.name = std::move(manifest.image_digest);
  }
  co_return co_await call(api::images::kResolve, name);
}

Task<> JailedBackend::keep(api::MachineHandle machine) {
  if (const auto found = jails_.find(machine.handle); found != jails_.end()) {
    found->second->kept = true;
    tell(found->second->lifeline, kKeep);
  }
  co_return;
}

Task<> JailedBackend::destroy(api::MachineHandle machine) {
  co_await end_jail(machine.handle);
}

Task<api::MachineEnd> JailedBackend::wait(api::MachineHandle machine) {
  std::string cause = co_await until_ended(machine.handle);
  co_return api::MachineEnd{.cause = std::move(cause)};
}

Task<> JailedBackend::adopt(api::MachineHandles machines) {
  std::vector<Task<>> endings;
  for (const auto& folder : std::filesystem::directory_iterator(setup_.data_dir)) {
    const std::string handle = folder.path().filename();
    const auto jail = std::make_shared<Jail>();
    jail->lifeline = reconnect(folder.path());
    jail->kept = true;

    if (!jail->lifeline) {
      on_keeper_lost(handle);
      remove_tree(folder.path());
      continue;
    }
    track(handle, jail);
    if (std::ranges::find(machines.handles, handle) == machines.handles.end()) {
      endings.push_back(discard(end_jail(handle)));
    } else {
      on_adopted(handle);
    }
  }
  co_await all_of(std::move(endings));
}

Task<> JailedBackend::remove_volume(api::VolumeFolder volume) {
  return run_program({support_file(kKeeperProgram), "remove", encode(means_), volume.folder});
}

void JailedBackend::track(const std::string& handle, const std::shared_ptr<Jail>& jail) {
  jails_[handle] = jail;
  monitors_.spawn(monitor(handle, jail));
}

Task<> JailedBackend::monitor(std::string handle, std::shared_ptr<Jail> jail) {
  std::string cause = co_await read_tail(jail->lifeline.get(), 2 * kOutputTail);
  if (jail->keeper) {
    co_await readable(jail->keeper->ended_fd());
    jail->keeper.reset();
  }

  if (cause.empty()) {
    cause = "its keeper was killed";
    on_keeper_lost(handle);
    const auto clear_away = [&] { remove_tree(folder_of(handle)); };
    co_await blocking(clear_away);
    co_await remove_cgroups_of(handle);
  }
  jail->cause = std::move(cause);
  jail->ended.notify();
}

Task<> JailedBackend::fail_when_ended(std::string handle) {
  const std::string cause = co_await until_ended(handle);
  throw Error(Code::kSandboxLost, cause);
}

// Their processes are dying but are not our children, and cgroup v1 has no event for their end.
Task<> JailedBackend::remove_cgroups_of(std::string handle) const {
  const Clock::time_point deadline = Clock::now() + std::chrono::seconds(10);
  for (const auto& [controller, parent] : means_.cgroups) {
    const Path cgroup = Path(parent.path) / concat(kCgroupPrefix, handle);
    while (::rmdir(cgroup.c_str()) < 0 && errno == EBUSY && Clock::now() < deadline) {
      co_await sleep_for(std::chrono::milliseconds(10));
    }
  }
}

Task<> JailedBackend::sweep_cgroups() const {
  return blocking([this] {
    for (const auto& [controller, parent] : means_.cgroups) {
      sweep_unclaimed(parent.path, kCgroupPrefix,
                      [](const Path& cgroup) { ::rmdir(cgroup.c_str()); });
    }
  });
}

}  // namespace cloche::jail
