#include "core/sandboxes/checkpoints.h"

#include <algorithm>

#include "cloche/api/images.h"
#include "cloche/call.h"
#include "cloche/host.h"
#include "core/sandboxes/attendance.h"

namespace cloche::core {
namespace {

constexpr auto kTidyInterval = std::chrono::minutes(10);

// How long a checkpoint that is in the store keeps a copy here without being used.
constexpr auto kCopyLife = std::chrono::hours(1);

api::Checkpoint view_of(const CheckpointRecord& record) {
  api::Checkpoint view{.id = record.id,
                       .name = record.name,
                       .contents = record.contents,
                       .sandbox_id = record.sandbox_id,
                       .parent_id = record.parent_id,
                       .backend = record.shape.backend,
                       .image = record.shape.image,
                       .image_digest = record.image_digest,
                       .cpus = record.shape.cpus,
                       .memory_mb = record.shape.memory_mb,
                       .disk_mb = record.shape.disk_mb,
                       .labels = record.labels,
                       .size_bytes = record.size_bytes,
                       .created_at = rfc3339(record.created_ms)};
  if (record.expires_ms) {
    view.expires_at = rfc3339(*record.expires_ms);
  }
  return view;
}

template <class Value>
void require_same(const std::optional<Value>& asked, const Value& saved, std::string_view field) {
  if (asked && *asked != saved) {
    throw Error(Code::kInvalidArgument,
                concat("the snapshot fixes ", quote(field), " at ", encode(saved),
                       ", so it cannot be ", encode(*asked)));
  }
}

api::Shape shape_from(const CheckpointRecord& record, const api::SandboxSpec& spec) {
  api::Shape shape = record.shape;
  if (spec.backend != "auto") {
    require_same(spec.backend, shape.backend, "backend");
  }
  require_same(spec.image, shape.image, "image");
  require_same(spec.disk_mb, shape.disk_mb, "disk_mb");
  if (record.contents == api::Contents::kMemory) {
    require_same(spec.cpus, shape.cpus, "cpus");
    require_same(spec.memory_mb, shape.memory_mb, "memory_mb");
  }

  shape.cpus = spec.cpus.value_or(shape.cpus);
  shape.memory_mb = spec.memory_mb.value_or(shape.memory_mb);
  shape.template_name = spec.template_name;
  return shape;
}

}  // namespace

Task<> Checkpoints::recover() {
  std::set<std::string> needed;
  for (const auto* records : {&checkpoints_.all(), &templates_.all()}) {
    for (const auto& [key, record] : *records) {
      needed.insert(record.id);
    }
  }
  for (const auto& [row, entry] : table_->entries()) {
    if (entry->is_live() && entry->record.hibernation) {
      needed.insert(entry->record.hibernation.value().snapshot);
    }
  }
  co_await snapshots_->recover(needed);

  for (const auto& [id, record] : std::map(checkpoints_.all())) {
    watch_expiry(record);
  }
  tasks_->spawn(keep_tidy());
}

Task<api::Checkpoint> Checkpoints::create(EntryPtr entry, api::CheckpointSpec spec) {
  CheckpointRecord record = co_await take(entry, spec.contents);
  record.name = spec.name;
  record.expires_ms = expiry_after(spec.ttl_seconds);
  record.parent_id = entry->record.lineage.last_checkpoint;
  co_await or_undo(commit(record), snapshots_->drop(record.id));

  try {
    if (entry->is_live()) {
      Record sandbox = entry->record;
      sandbox.lineage.last_checkpoint = record.id;
      table_->save(entry, std::move(sandbox));
    }
  } catch (const Error& error) {
    log(CLOCHE_LOG_ERROR, error.what());  // The checkpoint is whole all the same.
  }

  watch_expiry(record);
  co_await database_->sync();
  co_return view_of(record);
}

api::Checkpoint Checkpoints::get(const std::string& name) const {
  return view_of(find(name));
}

api::Checkpoints Checkpoints::list(const api::CheckpointQuery& query) const {
  api::Checkpoints found;
  for (const auto& [id, record] : checkpoints_.all()) {
    if (query.sandbox_id.value_or(record.sandbox_id) == record.sandbox_id &&
        std::ranges::includes(record.labels, query.labels)) {
      found.checkpoints.push_back(view_of(record));
    }
  }
  std::ranges::sort(found.checkpoints, {}, &api::Checkpoint::created_at);
  return found;
}

Task<> Checkpoints::remove(std::string name) {
  const std::string id = find(name).id;
  checkpoints_.erase(id);
  if (const auto expiry = expiries_.extract(id)) {
    tasks_->cancel(expiry.mapped());
  }
  co_await snapshots_->drop(id);
}

Task<api::Checkpoint> Checkpoints::create_template(EntryPtr entry, api::TemplateSpec spec) {
  CheckpointRecord record = co_await take(entry, spec.contents);
  record.name = spec.name;
  record.parent_id = entry->record.lineage.last_checkpoint;

  const std::optional<std::string> replaced =
      co_await or_undo(commit_template(record), snapshots_->drop(record.id));
  co_await database_->sync();
  co_await shielded(placement_->announce_template(spec.name));
  if (replaced) {
    co_await snapshots_->drop(*replaced);
  }
  co_return view_of(record);
}

api::Checkpoint Checkpoints::get_template(const std::string& name) const {
  return view_of(find_template(name));
}

api::Templates Checkpoints::list_templates() const {
  api::Templates all;
  for (const auto& [name, record] : templates_.all()) {
    all.templates.push_back(view_of(record));
  }
  return all;
}

Task<> Checkpoints::remove_template(std::string name) {
  const std::string id = find_template(name).id;
  templates_.erase(name);
  co_await shielded(placement_->announce_template(name));
  co_await snapshots_->drop(id);
}

Task<Plan> Checkpoints::plan(api::SandboxSpec spec) {
  if (spec.checkpoint && spec.template_name) {
    throw Error(Code::kInvalidArgument, R"(give "checkpoint" or "template", not both)");
  }

  const CheckpointRecord record =
      spec.checkpoint ? find(*spec.checkpoint) : find_template(spec.template_name.value());
  Plan plan{.lineage = {.template_name = spec.template_name},
            .env = record.env,
            .snapshot = snapshots_->use(record.id)};
  if (spec.checkpoint) {
    plan.lineage = {
        .parent_id = record.sandbox_id, .checkpoint_id = record.id, .last_checkpoint = record.id};
  }

  api::Shape shape = shape_from(record, spec);
  spec.backend = shape.backend;
  plan.choice = co_await placement_->choose(spec);
  shape.snapshot = co_await snapshots_->fetch(record.id);
  plan.choice.shape = std::move(shape);
  co_return plan;
}

const CheckpointRecord& Checkpoints::find(const std::string& name) const {
  if (const CheckpointRecord* record = checkpoints_.find(name)) {
    return *record;
  }

  std::vector<std::string> ids;
  for (const auto& [id, record] : checkpoints_.all()) {
    if (record.name == name) {
      ids.push_back(id);
    }
  }
  if (ids.empty()) {
    throw Error(Code::kNotFound, concat("there is no checkpoint ", quote(name),
                                        "; it may have expired, or been deleted"));
  }
  if (ids.size() > 1) {
    throw Error(Code::kConflict, concat("several checkpoints are named ", quote(name),
                                        "; give one of their ids: ", join(ids, ", ")));
  }
  return checkpoints_.all().at(ids.front());
}

const CheckpointRecord& Checkpoints::find_template(const std::string& name) const {
  const CheckpointRecord* record = templates_.find(name);
  if (record == nullptr) {
    const std::vector<std::string> known = templates_.keys();
    throw Error(Code::kNotFound,
                concat("there is no template ", quote(name), "; ",
                       known.empty() ? "make one with `cloche template`" : suggest(name, known)));
  }
  return *record;
}

// Memory holds what it has read of a volume, which will have changed by the time of a branch.
Task<CheckpointRecord> Checkpoints::take(EntryPtr entry, std::optional<api::Contents> asked) {
  const api::BackendInfo backend = co_await placement_->describe(entry->record.shape.backend);
  api::Contents contents = choose_contents(backend, asked);
  if (!entry->record.volumes.empty()) {
    if (asked == api::Contents::kMemory) {
      throw Error(Code::kConflict,
                  concat("sandbox ", entry->record.id, " has volumes, so a snapshot that outlives ",
                         "it cannot hold its memory; ask for the contents \"disk\""));
    }
    contents = api::Contents::kDisk;
  }
  co_return co_await attend(entry, lifecycle_->with_machine(entry, take_now(entry, contents)));
}

Task<CheckpointRecord> Checkpoints::take_now(EntryPtr entry, api::Contents contents) {
  const Record sandbox = entry->record;
  const api::SnapshotOrder order{
      .machine = sandbox.machine.value(), .contents = contents, .durable = true};
  const Snapshots::Taken taken = co_await snapshots_->take(order);

  co_return CheckpointRecord{.id = taken.id,
                             .contents = contents,
                             .sandbox_id = sandbox.id,
                             .shape = sandbox.shape,
                             .image_digest = order.machine.image_digest,
                             .env = sandbox.env,
                             .labels = sandbox.labels,
                             .size_bytes = taken.report.bytes,
                             .created_ms = now_ms()};
}

Task<> Checkpoints::commit(CheckpointRecord record) {
  co_await snapshots_->store(record.id);
  checkpoints_.save(record.id, record);
}

// Returns the id of the one that it has replaced.
Task<std::optional<std::string>> Checkpoints::commit_template(CheckpointRecord record) {
  co_await snapshots_->store(record.id);

  std::optional<std::string> replaced;
  if (const CheckpointRecord* old = templates_.find(record.name.value())) {
    replaced = old->id;
  }
  templates_.save(record.name.value(), record);
  co_return replaced;
}

void Checkpoints::watch_expiry(const CheckpointRecord& record) {
  if (record.expires_ms) {
    expiries_[record.id] = tasks_->spawn(expire_at(record.id, *record.expires_ms));
  }
}

Task<> Checkpoints::expire_at(std::string id, std::int64_t expires_ms) {
  do {
    co_await sleep_for(std::chrono::milliseconds(expires_ms - now_ms()));
  } while (now_ms() < expires_ms);

  log(CLOCHE_LOG_INFO, "checkpoint ", id, " expired");
  co_await remove(id);
}

// Lets go of what only snapshots that have gone, or that nobody uses, were holding.
Task<> Checkpoints::keep_tidy() {
  while (true) {
    std::set<std::string> images;
    for (const auto* records : {&checkpoints_.all(), &templates_.all()}) {
      for (const auto& [key, record] : *records) {
        images.insert(record.image_digest);
      }
    }
    for (const auto& [row, entry] : table_->entries()) {
      if (entry->is_live() && entry->record.machine) {
        images.insert(entry->record.machine.value().image_digest);
      }
    }

    // One that is being taken has no record yet, and its sandbox may have gone.
    if (!snapshots_->has_any_in_use()) {
      const api::ImageDigests needed{.digests = {images.begin(), images.end()}};
      co_await quietly(discard(call(api::images::kKeepOnly, needed)));
    }
    for (const std::string& id : checkpoints_.keys()) {
      co_await snapshots_->drop_copy(id, kCopyLife);
    }
    co_await sleep_for(kTidyInterval);
  }
}

}  // namespace cloche::core
