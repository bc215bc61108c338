// Checkpoints and templates: the snapshots that sandboxes can be created from. A template is one
// whose name is its key, so replacing it is a single commit. Each belongs to whoever took it.
#pragma once

#include "cloche/api/checkpoints.h"
#include "core/sandboxes/catalogue.h"

namespace cloche::core {

class Checkpoints {
 public:
  Checkpoints(Lifecycle& lifecycle, const Lifecycle::Parts& parts);

  // Before any sandbox changes. Sweeps the snapshots that no record needs.
  Task<> recover();

  Task<api::Checkpoint> create(EntryPtr entry, api::CheckpointCall request);
  [[nodiscard]] api::Checkpoint get(const api::NamedCall& request) const;
  [[nodiscard]] api::Checkpoints list(const api::CheckpointQuery& query) const;
  Task<> remove(const api::NamedCall& request);

  Task<api::Checkpoint> create_template(EntryPtr entry, api::TemplateCall request);
  [[nodiscard]] api::Checkpoint get_template(const api::NamedCall& request) const;
  [[nodiscard]] api::Templates list_templates(const api::Caller& caller) const;
  Task<> remove_template(api::NamedCall request);

  // The keys of those that need no fetching.
  [[nodiscard]] std::vector<std::string> templates_at_hand() const;

  // For a create from a checkpoint or a template. The snapshot has yet to be fetched.
  Task<Plan> plan(api::Caller caller, api::SandboxSpec spec);

  void observe(const api::News& news);
  Task<> share_all();

 private:
  [[nodiscard]] const CheckpointRecord& find(const api::Caller& caller,
                                             const std::string& name) const;
  [[nodiscard]] std::optional<std::string> template_key(const api::Caller& caller,
                                                        const std::string& name) const;
  [[nodiscard]] const CheckpointRecord& find_template(const api::Caller& caller,
                                                      const std::string& name) const;
  Task<CheckpointRecord> take(EntryPtr entry, std::optional<api::Contents> asked, TenantName owner);
  Task<CheckpointRecord> take_now(EntryPtr entry, api::Contents contents);
  Task<> tell_peers();
  void watch_expiry(const std::string& id);
  Task<> expire_at(std::string id, std::int64_t expires_ms);
  Task<> keep_tidy();

  Lifecycle* lifecycle_;
  Lifecycle::Parts parts_;
  Catalogue checkpoints_;  // By id, which is also their snapshot's.
  Catalogue templates_;
  std::map<std::string, TaskGroup::Id> expiries_;
};

api::Checkpoint view_of(const CheckpointRecord& record);

}  // namespace cloche::core
