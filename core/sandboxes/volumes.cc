#include "core/sandboxes/volumes.h"

#include <algorithm>

#include "cloche/api/guest.h"
#include "cloche/call.h"
#include "cloche/clock.h"
#include "cloche/host.h"
#include "cloche/random.h"
#include "cloche/stream.h"

namespace cloche::core {
namespace {

namespace fs = std::filesystem;

// Where the machines that copy or mend a volume see it.
constexpr const char* kPlace = "/volume";

// What a VM wrote may be made to hang the kernel that reads it.
constexpr auto kWorkLimit = std::chrono::hours(1);

// Only a backend may be able to, since the files can belong to a sandbox's users.
Task<> remove_form(Path folder) {
  const api::VolumeFolder form{.folder = folder};
  return discard(call(folder.filename(), api::backend::kRemoveVolume, form));
}

Task<> remove_forms(Path folder) {
  std::error_code none;
  for (const fs::directory_entry& form : fs::directory_iterator(folder, none)) {
    co_await quietly(remove_form(form));
  }
  const auto remove_rest = [&folder] { remove_tree(folder); };
  co_await blocking(remove_rest);
}

Task<> pour(api::Channel from, api::Channel to) {
  Fds sink;
  Fds source;
  source.push_back(open_channel(sink));

  const api::Layer old_form{.channel = std::move(from), .path = kPlace};
  const api::Layer new_form{.channel = std::move(to), .path = kPlace};
  return all_of(discard(call(api::guest::kPack, old_form, std::move(sink))),
                discard(call(api::guest::kUnpack, new_form, std::move(source))));
}

Task<> do_nothing(api::Channel /*channel*/) {
  co_return;
}

Task<> work_and_flush(api::Machine machine, Task<> work) {
  const api::MachineHandle handle{.handle = machine.handle};
  co_await within(kWorkLimit, "copying a volume took too long", std::move(work));
  co_await call(machine.backend, api::backend::kFlush, handle);
}

}  // namespace

Task<> Volumes::recover() {
  std::set<std::string> known;
  for (const auto& [name, record] : records_.all()) {
    known.insert(record.id);
    holds_[name] = Hold(*admission_, tenant_in(name), {.storage_bytes = record.size_mb << 20});
  }

  std::error_code none_yet;
  for (const fs::directory_entry& folder : fs::directory_iterator(root_, none_yet)) {
    if (!known.contains(folder.path().filename())) {
      co_await remove_forms(folder);
    }
  }
}

Task<api::Volume> Volumes::create(api::VolumeSpec spec, std::int64_t default_mb) {
  const api::Holdings size{.storage_bytes = spec.size_mb.value_or(default_mb) << 20};
  Hold hold = co_await admission_->claim(tenant_in(spec.name), size);
  if (has(spec.name)) {
    throw Error(Code::kConflict, concat("there is a volume ", quote(spec.name), " already"));
  }

  records_.save(spec.name, {.id = random_name(),
                            .name = spec.name,
                            .size_mb = spec.size_mb.value_or(default_mb),
                            .size_was_asked = spec.size_mb.has_value(),
                            .created_ms = now_ms()});
  holds_[spec.name] = std::move(hold);
  api::Volume volume = get(spec.name);
  co_await database_->sync();
  co_return volume;
}

api::Volume Volumes::get(const std::string& name) const {
  const VolumeRecord& record = find(name);
  api::Volume volume{.name = name_in(name),
                     .tenant = tenant_in(name),
                     .size_mb = record.size_mb,
                     .created_at = rfc3339(record.created_ms)};
  if (const auto users = users_.find(name); users != users_.end()) {
    volume.writer = users->second.writer;
    volume.readers.assign(users->second.readers.begin(), users->second.readers.end());
  }
  return volume;
}

api::Volumes Volumes::list() const {
  api::Volumes all;
  for (const auto& [name, record] : records_.all()) {
    all.volumes.push_back(get(name));
  }
  return all;
}

Task<> Volumes::remove(std::string name) {
  require_free(name, true);
  const Path folder = root_ / find(name).id;
  records_.erase(name);
  users_.erase(name);
  holds_.erase(name);
  co_await database_->sync();
  co_await shielded(remove_forms(folder));
}

void Volumes::require_fit(const VolumeUses& uses, const api::BackendInfo& backend) const {
  for (const api::VolumeUse& use : uses) {
    if (!backend.capabilities.volumes) {
      throw Error(Code::kUnsupported, concat("the ", backend.name, " backend has no volumes"));
    }
    if (find(use.name).size_was_asked && !use.read_only && !backend.capabilities.bounded_volumes) {
      throw Error(Code::kUnsupported,
                  concat("on this host the ", backend.name, " backend cannot hold the volume ",
                         quote(use.name), " to its size; make one without a size, run the node ",
                         "as root, or use the microvm backend"));
    }
  }
}

void Volumes::take(const std::string& sandbox_id, const VolumeUses& uses) {
  for (const api::VolumeUse& use : uses) {
    require_free(use.name, !use.read_only);
  }
  for (const api::VolumeUse& use : uses) {
    if (use.read_only) {
      users_[use.name].readers.insert(sandbox_id);
    } else {
      users_[use.name].writer = sandbox_id;
    }
  }
}

void Volumes::give_back(const std::string& sandbox_id, const VolumeUses& uses, bool flushed) {
  for (const api::VolumeUse& use : uses) {
    const auto users = users_.find(use.name);
    if (users == users_.end()) {
      continue;
    }

    users->second.readers.erase(sandbox_id);
    if (users->second.writer == sandbox_id) {
      users->second.writer.reset();
      VolumeRecord record = find(use.name);
      record.unclean = !flushed;
      try {
        records_.save(use.name, std::move(record));
      } catch (const Error& error) {
        log(CLOCHE_LOG_ERROR, error.what());  // It is then mended for nothing.
      }
    }
  }
}

Task<> Volumes::prepare(VolumeUses uses, std::string backend) {
  for (const api::VolumeUse& use : uses) {
    co_await users_[use.name].preparing.run(prepare_one(use, backend));
  }
}

std::vector<api::VolumeOrder> Volumes::orders(const VolumeUses& uses,
                                              const std::string& backend) const {
  std::vector<api::VolumeOrder> orders;
  for (const api::VolumeUse& use : uses) {
    const VolumeRecord& record = find(use.name);
    orders.push_back({.folder = root_ / record.id / backend,
                      .size_mb = record.size_mb,
                      .target = use.path,
                      .writable = !use.read_only});
  }
  return orders;
}

const VolumeRecord& Volumes::find(const std::string& name) const {
  const VolumeRecord* record = records_.find(name);
  if (record == nullptr) {
    throw no_such_volume(name);
  }
  return *record;
}

void Volumes::require_free(const std::string& name, bool of_readers) const {
  const api::Volume volume = get(name);
  if (volume.writer || (of_readers && !volume.readers.empty())) {
    throw Error(Code::kConflict, concat("the volume ", quote(name), " is in use: sandbox ",
                                        volume.writer ? *volume.writer + " writes to it"
                                                      : volume.readers[0] + " reads it",
                                        ", and a volume has one writer or any number of readers"));
  }
}

Task<> Volumes::prepare_one(api::VolumeUse use, std::string backend) {
  VolumeRecord record = find(use.name);
  const VolumeRecord before = record;
  const bool is_current = record.forms.empty() || std::ranges::count(record.forms, backend) > 0;

  // Only a writer can replay a journal.
  if (record.unclean && !record.forms.empty() && (use.read_only || !is_current)) {
    const api::VolumeUse writable{.name = use.name, .path = kPlace};
    co_await in_machine(writable, record.forms.front(), do_nothing);
    record.unclean = false;
  }
  if (!is_current) {
    co_await carry_over(record, backend);
    record.forms.push_back(backend);
  }

  std::vector<std::string> outdated;
  if (!use.read_only) {
    outdated = std::exchange(record.forms, {backend});
    std::erase(outdated, backend);
    record.unclean = true;
  }
  if (record != before) {
    records_.save(use.name, record);
    co_await database_->sync();
  }
  for (const std::string& form : outdated) {
    co_await quietly(remove_form(root_ / record.id / form));
  }
}

Task<> Volumes::carry_over(VolumeRecord record, std::string to) {
  const api::VolumeUse reading{.name = record.name, .path = kPlace, .read_only = true};
  const api::VolumeUse writing{.name = record.name, .path = kPlace};
  const Work copy = [&](const api::Channel& source) {
    return in_machine(writing, to,
                      [source](const api::Channel& sink) { return pour(source, sink); });
  };

  try {
    co_await remove_form(root_ / record.id / to);
    co_await in_machine(reading, record.forms.at(0), copy);
  } catch (const Error& error) {
    throw Error(error.code() == Code::kSandboxLost ? Code::kInternal : error.code(),
                concat("cannot bring the volume ", quote(record.name), " from the ",
                       record.forms.at(0), " backend to ", to, ": ", error.what()));
  }
}

Task<> Volumes::in_machine(api::VolumeUse use, std::string backend, Work work) {
  const api::MachineOrder order{.id = random_name(),
                                .shape = placement_->usual_shape(backend),
                                .volumes = orders({use}, backend)};
  const api::Machine machine = co_await placement_->create(order);
  co_await and_then(work_and_flush(machine, work(machine.channel)), destroy(machine));
}

Error no_such_volume(const std::string& name) {
  return {Code::kNotFound, concat("there is no volume ", quote(name),
                                  "; `cloche volume ls` lists those that there are")};
}

bool has_writable(const VolumeUses& uses) {
  return !std::ranges::all_of(uses, &api::VolumeUse::read_only);
}

}  // namespace cloche::core
