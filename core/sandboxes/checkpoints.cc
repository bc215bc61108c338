#include "core/sandboxes/checkpoints.h"

#include <algorithm>

#include "cloche/api/images.h"
#include "cloche/call.h"
#include "cloche/host.h"
#include "core/sandboxes/attendance.h"
#include "core/sandboxes/tokens.h"

namespace cloche::core {
namespace {

constexpr auto kTidyInterval = std::chrono::minutes(10);

// For one that the cluster's ledger has not let go.
constexpr auto kRemovalRetryDelay = std::chrono::seconds(5);

// How long a checkpoint that is in the store keeps a copy here without being used.
constexpr auto kCopyLife = std::chrono::hours(1);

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
  if (spec.template_name) {
    shape.template_name = key_for(record.tenant, record.name.value());
  }
  return shape;
}

}  // namespace

api::Checkpoint view_of(const CheckpointRecord& record) {
  api::Checkpoint view{.id = record.id,
                       .name = record.name,
                       .tenant = record.tenant,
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

Checkpoints::Checkpoints(Lifecycle& lifecycle, const Lifecycle::Parts& parts)
    : lifecycle_(&lifecycle),
      parts_(parts),
      checkpoints_("checkpoint", parts, [this](const std::string& id) { watch_expiry(id); }),
      templates_("template", parts, [this](const std::string& key) {
        parts_.tasks.spawn(parts_.placement.announce_template(key));
      }) {}

Task<> Checkpoints::recover() {
  std::set<std::string> needed;
  for (const auto* records : {&checkpoints_.all(), &templates_.all()}) {
    for (const auto& [key, record] : *records) {
      needed.insert(record.id);
    }
  }
  for (const auto& [row, entry] : parts_.table.entries()) {
    if (entry->is_live() && entry->record.hibernation) {
      needed.insert(entry->record.hibernation.value().snapshot);
    }
  }
  co_await parts_.snapshots.recover(needed);

  for (const auto& [id, record] : std::map(checkpoints_.all())) {
    watch_expiry(id);
  }
  parts_.tasks.spawn(keep_tidy());
}

Task<api::Checkpoint> Checkpoints::create(EntryPtr entry, api::CheckpointCall request) {
  CheckpointRecord record = co_await take(entry, request.spec.contents, request.caller.tenant);
  record.name = request.spec.name;
  record.expires_ms = expiry_after(request.spec.ttl_seconds);
  co_await checkpoints_.add(record.id, record);

  try {
    if (entry->is_live() && record.tenant == entry->record.tenant) {
      Record sandbox = entry->record;
      sandbox.lineage.last_checkpoint = record.id;
      parts_.table.save(entry, std::move(sandbox));
    }
  } catch (const Error& error) {
    log(CLOCHE_LOG_ERROR, error.what());  // The checkpoint is whole all the same.
  }
  co_return view_of(record);
}

api::Checkpoint Checkpoints::get(const api::NamedCall& request) const {
  return view_of(find(request.caller, request.name));
}

api::Checkpoints Checkpoints::list(const api::CheckpointQuery& query) const {
  api::Checkpoints found;
  for (const auto& [id, record] : checkpoints_.all()) {
    if (may_see(query.caller, record.tenant) &&
        query.sandbox_id.value_or(record.sandbox_id) == record.sandbox_id &&
        std::ranges::includes(record.labels, query.labels)) {
      found.checkpoints.push_back(view_of(record));
    }
  }
  std::ranges::sort(found.checkpoints, {}, &api::Checkpoint::created_at);
  return found;
}

Task<> Checkpoints::remove(const api::NamedCall& request) {
  return checkpoints_.remove(find(request.caller, request.name).id);
}

Task<Plan> Checkpoints::plan(api::Caller caller, api::SandboxSpec spec) {
  if (spec.checkpoint && spec.template_name) {
    throw Error(Code::kInvalidArgument, R"(give "checkpoint" or "template", not both)");
  }

  // A create from a template may be warm, so that one does not ask the ledger.
  if (!spec.template_name || !template_key(caller, *spec.template_name)) {
    co_await parts_.cluster.catch_up();
  }
  const CheckpointRecord record = spec.checkpoint
                                      ? find(caller, *spec.checkpoint)
                                      : find_template(caller, spec.template_name.value());
  Plan plan{.lineage = {.template_name = spec.template_name},
            .env = record.env,
            .snapshot = record.id,
            .use = parts_.snapshots.use(record.id)};
  if (spec.checkpoint) {
    plan.lineage = {
        .parent_id = record.sandbox_id, .checkpoint_id = record.id, .last_checkpoint = record.id};
  }

  api::Shape shape = shape_from(record, spec);
  shape.snapshot = parts_.snapshots.folder_of(record.id);
  spec.backend = shape.backend;
  plan.choice = co_await parts_.placement.choose(spec);
  plan.choice.shape = std::move(shape);
  co_return plan;
}

void Checkpoints::observe(const api::News& news) {
  checkpoints_.observe(news);
  templates_.observe(news);
}

Task<> Checkpoints::share_all() {
  return all_of(checkpoints_.share_all(), templates_.share_all());
}

// A name is looked for among the caller's own, even if that is the admin.
const CheckpointRecord& Checkpoints::find(const api::Caller& caller,
                                          const std::string& name) const {
  if (const CheckpointRecord* record = checkpoints_.find(name);
      record != nullptr && may_see(caller, record->tenant)) {
    return *record;
  }

  std::vector<std::string> ids;
  for (const auto& [id, record] : checkpoints_.all()) {
    if (record.name == name && record.tenant == caller.tenant) {
      ids.push_back(id);
    }
  }
  if (ids.empty() && parts_.cluster.is_joined() && !parts_.cluster.ledger()) {
    throw Error(Code::kNoCapacity, concat("cannot tell whether there is a checkpoint ", quote(name),
                                          ": the cluster's ledger is out of reach"));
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

// Memory holds what it has read of a volume, which will have changed by the time of a branch.
Task<CheckpointRecord> Checkpoints::take(EntryPtr entry, std::optional<api::Contents> asked,
                                         TenantName owner) {
  const api::BackendInfo backend = co_await parts_.placement.describe(entry->record.shape.backend);
  api::Contents contents = choose_contents(backend, asked);
  if (!entry->record.volumes.empty()) {
    if (asked == api::Contents::kMemory) {
      throw Error(Code::kConflict,
                  concat("sandbox ", entry->record.id, " has volumes, so a snapshot that outlives ",
                         "it cannot hold its memory; ask for the contents \"disk\""));
    }
    contents = api::Contents::kDisk;
  }
  // Its size is not known yet, but a tenant that has no room at all can be told now.
  const api::Holdings least{.storage_bytes = 1};
  co_await parts_.admission.claim(owner, least);

  CheckpointRecord record =
      co_await attend(entry, lifecycle_->with_machine(entry, take_now(entry, contents)));
  record.tenant = std::move(owner);
  co_return record;
}

Task<CheckpointRecord> Checkpoints::take_now(EntryPtr entry, api::Contents contents) {
  const Record sandbox = entry->record;
  const api::SnapshotOrder order{
      .machine = sandbox.machine.value(), .contents = contents, .durable = true};
  const Snapshots::Taken taken = co_await parts_.snapshots.take(order);

  co_return CheckpointRecord{.id = taken.id,
                             .contents = contents,
                             .sandbox_id = sandbox.id,
                             .parent_id = sandbox.lineage.last_checkpoint,
                             .shape = sandbox.shape,
                             .image_digest = order.machine.image_digest,
                             .env = sandbox.env,
                             .labels = sandbox.labels,
                             .size_bytes = taken.report.bytes,
                             .created_ms = now_ms()};
}

void Checkpoints::watch_expiry(const std::string& id) {
  if (const auto earlier = expiries_.extract(id)) {
    parts_.tasks.cancel(earlier.mapped());
  }
  if (const CheckpointRecord* record = checkpoints_.find(id);
      record != nullptr && record->expires_ms) {
    expiries_[id] = parts_.tasks.spawn(expire_at(id, record->expires_ms.value_or(0)));
  }
}

// The removal of the record is what stops it.
Task<> Checkpoints::expire_at(std::string id, std::int64_t expires_ms) {
  do {
    co_await sleep_for(std::chrono::milliseconds(expires_ms - now_ms()));
  } while (now_ms() < expires_ms);

  log(CLOCHE_LOG_INFO, "checkpoint ", id, " expired");
  while (true) {
    co_await shielded(quietly(checkpoints_.remove(id)));
    co_await sleep_for(kRemovalRetryDelay);
  }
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
    for (const auto& [row, entry] : parts_.table.entries()) {
      if (entry->is_live() && entry->record.machine) {
        images.insert(entry->record.machine.value().image_digest);
      }
    }

    // One that is being taken has no record yet, and its sandbox may have gone.
    if (!parts_.snapshots.has_any_in_use()) {
      const api::ImageDigests needed{.digests = {images.begin(), images.end()}};
      co_await quietly(discard(call(api::images::kKeepOnly, needed)));
    }
    const std::map<std::string, CheckpointRecord> all = checkpoints_.all();
    for (const auto& [id, record] : all) {
      co_await parts_.snapshots.drop_copy(id, kCopyLife);
    }
    co_await sleep_for(kTidyInterval);
  }
}

}  // namespace cloche::core
