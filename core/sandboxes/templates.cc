// The part of Checkpoints that keeps templates, and says which of them a caller may use.

#include <algorithm>

#include "cloche/call.h"
#include "core/sandboxes/checkpoints.h"
#include "core/sandboxes/tokens.h"

namespace cloche::core {

Task<api::Checkpoint> Checkpoints::create_template(EntryPtr entry, api::TemplateCall request) {
  CheckpointRecord record = co_await take(entry, request.spec.contents, request.caller.tenant);
  record.name = request.spec.name;
  co_await templates_.add(key_for(record.tenant, request.spec.name), record);
  co_await tell_peers();
  co_return view_of(record);
}

api::Checkpoint Checkpoints::get_template(const api::NamedCall& request) const {
  return view_of(find_template(request.caller, request.name));
}

api::Templates Checkpoints::list_templates(const api::Caller& caller) const {
  api::Templates all;
  for (const auto& [key, record] : templates_.all()) {
    if (caller.admin || template_key(caller, name_in(key)) == key) {
      all.templates.push_back(view_of(record));
    }
  }
  return all;
}

Task<> Checkpoints::remove_template(api::NamedCall request) {
  const CheckpointRecord& record = find_template(request.caller, request.name);
  if (!may_see(request.caller, record.tenant)) {
    throw Error(Code::kPermissionDenied,
                concat("the template ", quote(request.name), " is the operator's"));
  }
  co_await templates_.remove(key_for(record.tenant, record.name.value()));
  co_await tell_peers();
}

std::vector<std::string> Checkpoints::templates_at_hand() const {
  std::vector<std::string> keys;
  for (const auto& [key, record] : templates_.all()) {
    if (std::filesystem::exists(parts_.snapshots.folder_of(record.id))) {
      keys.push_back(key);
    }
  }
  return keys;
}

// A tenant's own comes before one that the operator lets it use.
std::optional<std::string> Checkpoints::template_key(const api::Caller& caller,
                                                     const std::string& name) const {
  if (std::string key = key_for(caller.tenant, name); templates_.find(key) != nullptr) {
    return key;
  }
  const TenantConfig* tenant = parts_.tenants.find(caller.tenant);
  const bool is_lent = tenant != nullptr && std::ranges::count(tenant->templates, name) > 0 &&
                       !tenant_in(name) && templates_.find(name) != nullptr;
  return is_lent ? std::optional(name) : std::nullopt;
}

const CheckpointRecord& Checkpoints::find_template(const api::Caller& caller,
                                                   const std::string& name) const {
  if (const std::optional<std::string> key = template_key(caller, name)) {
    return templates_.all().at(*key);
  }

  std::vector<std::string> known;
  for (const api::Checkpoint& one : list_templates(caller).templates) {
    known.push_back(key_for(caller.admin ? one.tenant : std::nullopt, one.name.value()));
  }
  throw Error(Code::kNotFound,
              concat("there is no template ", quote(name), "; ",
                     known.empty() ? "make one with `cloche template`" : suggest(name, known)));
}

// So that a create on any node, once this call has ended, gets the template as it is now.
Task<> Checkpoints::tell_peers() {
  return shielded(discard(parts_.cluster.poll(Errand(api::member::kRefresh, kNothing))));
}

}  // namespace cloche::core
