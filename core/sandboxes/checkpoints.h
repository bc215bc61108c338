// Checkpoints and templates: the snapshots that sandboxes can be created from. A template is one
// whose name is its key, so replacing it is a single commit.
#pragma once

#include "cloche/api/checkpoints.h"
#include "core/sandboxes/lifecycle.h"

namespace cloche::core {

class Checkpoints {
 public:
  Checkpoints(Database& database, Lifecycle& lifecycle, const Lifecycle::Parts& parts)
      : database_(&database),
        checkpoints_(database, "checkpoint"),
        templates_(database, "template"),
        lifecycle_(&lifecycle),
        table_(&parts.table),
        placement_(&parts.placement),
        snapshots_(&parts.snapshots),
        tasks_(&parts.tasks) {}

  // Before any sandbox changes. Sweeps the snapshots that no record needs.
  Task<> recover();

  Task<api::Checkpoint> create(EntryPtr entry, api::CheckpointSpec spec);
  [[nodiscard]] api::Checkpoint get(const std::string& name) const;
  [[nodiscard]] api::Checkpoints list(const api::CheckpointQuery& query) const;
  Task<> remove(std::string name);

  Task<api::Checkpoint> create_template(EntryPtr entry, api::TemplateSpec spec);
  [[nodiscard]] api::Checkpoint get_template(const std::string& name) const;
  [[nodiscard]] api::Templates list_templates() const;
  Task<> remove_template(std::string name);

  // For a create from a checkpoint or a template.
  Task<Plan> plan(api::SandboxSpec spec);

 private:
  [[nodiscard]] const CheckpointRecord& find(const std::string& name) const;
  [[nodiscard]] const CheckpointRecord& find_template(const std::string& name) const;

  Task<CheckpointRecord> take(EntryPtr entry, std::optional<api::Contents> asked);
  Task<CheckpointRecord> take_now(EntryPtr entry, api::Contents contents);
  Task<> commit(CheckpointRecord record);
  Task<std::optional<std::string>> commit_template(CheckpointRecord record);
  void watch_expiry(const CheckpointRecord& record);
  Task<> expire_at(std::string id, std::int64_t expires_ms);
  Task<> keep_tidy();

  Database* database_;
  Documents<CheckpointRecord> checkpoints_;  // By id, which is also their snapshot's.
  Documents<CheckpointRecord> templates_;
  std::map<std::string, TaskGroup::Id> expiries_;

  Lifecycle* lifecycle_;
  Table* table_;
  Placement* placement_;
  Snapshots* snapshots_;
  TaskGroup* tasks_;
};

}  // namespace cloche::core
