// The common half of a backend whose machines are jails. It answers keep, destroy, wait, adopt
// and remove_volume.
//
// A jail's handle is the name of its folder, which has mode 0700 and which no jail can see. That
// holds its sockets and its disk.
#pragma once

#include <map>
#include <memory>
#include <string>

#include "cloche/api/backend.h"
#include "cloche/api/images.h"
#include "cloche/files.h"
#include "cloche/plugin.h"
#include "cloche/process.h"
#include "libs/jail/spec.schema.h"
#include "libs/snapshot/seals.h"

namespace cloche::jail {

struct Order {
  Spec spec;  // `folder`, `means` and `descriptors` get filled in.
  Fds fds;    // The program's descriptors 3 and up. An empty one is /dev/null.
};

// A program that keeps a machine, as in libs/jail/protocol.h.
struct Keeper {
  Path program;
  std::string order;  // Its stdin.
  Fds fds;            // Its descriptors 3 and up.
};

class JailedBackend : public Plugin {
 public:
  Task<> start() override;

  // Ends every jail that was not kept.
  Task<> stop() override;

 protected:
  // `kind` marks its snapshots.
  JailedBackend(api::Setup setup, std::string kind);

  [[nodiscard]] const api::Setup& setup() const { return setup_; }
  [[nodiscard]] const Means& means() const { return means_; }
  [[nodiscard]] Path support_file(std::string_view name) const {
    return Path(setup_.support_dir) / name;
  }
  [[nodiscard]] Path folder_of(const std::string& handle) const {
    return Path(setup_.data_dir) / handle;
  }

  static Task<bool> has_transport(std::string name);
  static Task<> require_transport(std::string name);

  // Makes a jail's folder, and calls `prepare` with it on a worker thread. Returns the handle.
  Task<std::string> launch(std::function<Order(const Path& folder)> prepare);

  // The same with a keeper of another kind.
  Task<std::string> launch_keeper(std::function<Keeper(const Path& folder)> prepare);

  // Runs the steps that bring a machine up. If they fail, take longer than `limit` or outlast the
  // jail, the jail is destroyed, and the error tells what it said.
  Task<> bring_up(std::string handle, Duration limit, Task<> steps);

  // Both give the cause of the end.
  Task<std::string> until_ended(std::string handle);
  Task<std::string> end_jail(std::string handle);

  // Completes a snapshot whose files are in place, and returns its size. `machine` is the
  // backend's own.
  Task<std::int64_t> seal_snapshot(api::SnapshotOrder order, std::optional<RawJson> machine);
  Task<snapshot::Manifest> verify_snapshot(Path folder);

  // That of its snapshot, if it has one, which is then verified.
  Task<api::Image> image_for(api::Shape shape);

  // Say that a jail of an earlier node is ours, and that one is no longer known.
  virtual void on_adopted(const std::string& /*handle*/) {}
  virtual void on_destroyed(const std::string& /*handle*/) {}

  // Says that a keeper has gone without clearing up.
  virtual void on_keeper_lost(const std::string& /*handle*/) {}

 private:
  struct Jail {
    Fd lifeline;
    std::unique_ptr<Process> keeper;  // Null if an earlier node started it.
    bool kept = false;
    std::optional<std::string> cause;  // Set once all of it has gone.
    Signal ended;
  };

  Task<> keep(api::MachineHandle machine);
  Task<> destroy(api::MachineHandle machine);
  Task<api::MachineEnd> wait(api::MachineHandle machine);
  Task<> adopt(api::MachineHandles machines);
  Task<> remove_volume(api::VolumeFolder volume);

  void track(const std::string& handle, const std::shared_ptr<Jail>& jail);
  Task<> monitor(std::string handle, std::shared_ptr<Jail> jail);
  Task<> fail_when_ended(std::string handle);
  [[nodiscard]] Task<> remove_cgroups_of(std::string handle) const;
  [[nodiscard]] Task<> sweep_cgroups() const;

  api::Setup setup_;
  Means means_;
  snapshot::Seals seals_;
  std::map<std::string, std::shared_ptr<Jail>> jails_;

  // Not in tasks(), because ending jails in stop() needs them.
  TaskGroup monitors_;
};

}  // namespace cloche::jail
