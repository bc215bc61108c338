// Named disks that outlive sandboxes: read-only for many, or writable for one.
//
// Each backend keeps a volume in a form of its own, in DATA/volumes/v1/ID/BACKEND, since the host's
// kernel must never mount what a VM has written. The record says which forms are current. For any
// other, the files are copied over by two machines that run nothing else.
#pragma once

#include <functional>
#include <set>

#include "cloche/api/volumes.h"
#include "core/sandboxes/documents.h"
#include "core/sandboxes/placement.h"
#include "core/tenants/admission.h"

namespace cloche::core {

using VolumeUses = std::vector<api::VolumeUse>;

// Names are keys here, as key_for() makes them.
class Volumes {
 public:
  Volumes(const Path& data_dir, Database& database, Placement& placement, Admission& admission)
      : root_(data_dir / "volumes/v1"),
        database_(&database),
        records_(database, "volume"),
        placement_(&placement),
        admission_(&admission) {}

  // Sweeps the folders that have no record.
  Task<> recover();

  Task<api::Volume> create(api::VolumeSpec spec, std::int64_t default_mb);
  [[nodiscard]] bool has(const std::string& name) const { return records_.find(name) != nullptr; }
  [[nodiscard]] api::Volume get(const std::string& name) const;
  [[nodiscard]] api::Volumes list() const;
  Task<> remove(std::string name);

  // Throws if the backend cannot give them as they were asked for.
  void require_fit(const VolumeUses& uses, const api::BackendInfo& backend) const;

  // Takes all of them for a sandbox, or throws and takes none.
  void take(const std::string& sandbox_id, const VolumeUses& uses);

  // Once its machine has ended. `flushed` says that it left them in order.
  void give_back(const std::string& sandbox_id, const VolumeUses& uses, bool flushed);

  // Between take() and the start of a new machine.
  Task<> prepare(VolumeUses uses, std::string backend);

  [[nodiscard]] std::vector<api::VolumeOrder> orders(const VolumeUses& uses,
                                                     const std::string& backend) const;

 private:
  struct Users {
    std::optional<std::string> writer;
    std::set<std::string> readers;
    Turnstile preparing{1};
  };

  using Work = std::function<Task<>(api::Channel)>;

  [[nodiscard]] const VolumeRecord& find(const std::string& name) const;
  void require_free(const std::string& name, bool of_readers) const;

  Task<> prepare_one(api::VolumeUse use, std::string backend);
  Task<> carry_over(VolumeRecord record, std::string to);
  Task<> in_machine(api::VolumeUse use, std::string backend, Work work);

  Path root_;
  Database* database_;
  Documents<VolumeRecord> records_;
  Placement* placement_;
  Admission* admission_;
  std::map<std::string, Hold> holds_;
  std::map<std::string, Users> users_;  // By the volume's name.
};

Error no_such_volume(const std::string& name);
bool has_writable(const VolumeUses& uses);

}  // namespace cloche::core
