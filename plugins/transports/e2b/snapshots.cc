// E2B's snapshots. One without a name is a checkpoint. One with a name is a template, since the
// next of that name is to replace it.
#include "cloche/api/checkpoints.h"
#include "plugins/transports/e2b/control.h"
#include "plugins/transports/e2b/pages.h"
#include "plugins/transports/e2b/templates.h"

namespace cloche::e2b {
namespace {

SnapshotInfo info_of_checkpoint(const api::Checkpoint& checkpoint) {
  SnapshotInfo info{.snapshot_id = checkpoint.id};
  if (checkpoint.name) {
    info.names.push_back(*checkpoint.name);
  }
  return info;
}

SnapshotInfo info_of_template(const api::Checkpoint& stored) {
  SnapshotInfo info = info_of_checkpoint(stored);
  info.snapshot_id = stored.name.value_or(stored.id);
  return info;
}

bool is_selected(const api::Checkpoint& snapshot, const Request& request) {
  const std::optional<std::string> name = request.parameter("name");
  return snapshot.sandbox_id == request.parameter("sandboxID").value_or(snapshot.sandbox_id) &&
         (!name || snapshot.id == *name || snapshot.name == without_default_tag(*name));
}

}  // namespace

Task<Answer> create_snapshot(const Order& order) {
  const auto asked = order.read<SnapshotRequest>();
  std::optional<api::Contents> contents;
  if (asked.memory) {
    contents = *asked.memory ? api::Contents::kMemory : api::Contents::kDisk;
  }

  SnapshotInfo info;
  if (asked.name) {
    const api::TemplateCall taking{
        .caller = order.caller,
        .id = order.id,
        .spec = {.name = without_default_tag(*asked.name), .contents = contents}};
    const api::Checkpoint taken = co_await call(api::checkpoints::kCreateTemplate, taking);
    info = info_of_template(taken);
  } else {
    const api::CheckpointCall taking{
        .caller = order.caller, .id = order.id, .spec = {.contents = contents}};
    const api::Checkpoint taken = co_await call(api::checkpoints::kCreate, taking);
    info = info_of_checkpoint(taken);
  }
  co_return Answer{.status = kCreated, .json = encode(info)};
}

Task<Answer> list_snapshots(const Order& order) {
  const api::CheckpointQuery query{.caller = order.caller};
  const api::Checkpoints unnamed = co_await call(api::checkpoints::kList, query);
  const api::Templates named = co_await call(api::checkpoints::kListTemplates, order.caller);

  Pages pages;
  for (const api::Checkpoint& checkpoint : unnamed.checkpoints) {
    if (is_selected(checkpoint, order.request)) {
      pages.add(checkpoint.created_at, checkpoint.id, encode(info_of_checkpoint(checkpoint)));
    }
  }
  for (const api::Checkpoint& stored : named.templates) {
    if (is_selected(stored, order.request)) {
      pages.add(stored.created_at, stored.id, encode(info_of_template(stored)));
    }
  }
  co_return pages.page_for(order.request);
}

Task<Answer> delete_snapshot(const Order& order) {
  const api::NamedCall named{.caller = order.caller, .name = without_default_tag(order.id)};
  const std::optional<api::Checkpoint> stored = co_await find_template(named);
  if (stored) {
    co_await call(api::checkpoints::kRemoveTemplate, named);
  } else {
    co_await call(api::checkpoints::kRemove, named);
  }
  co_return Answer();
}

}  // namespace cloche::e2b
