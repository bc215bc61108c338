// The core's checkpoints/1 and volumes/1. In a cluster each node knows every checkpoint, but a
// volume is known only to the node that has it.

#include "core/sandboxes/front_door.h"

namespace cloche::core {

void SandboxService::serve_stored() {
  offer(api::checkpoints::kCreate, &SandboxService::create_checkpoint);
  offer(api::checkpoints::kGet, &SandboxService::get_checkpoint);
  offer(api::checkpoints::kList, &SandboxService::list_checkpoints);
  offer(api::checkpoints::kRemove, &SandboxService::remove_checkpoint);
  offer(api::checkpoints::kCreateTemplate, &SandboxService::create_template);
  offer(api::checkpoints::kGetTemplate, &SandboxService::get_template);
  offer(api::checkpoints::kListTemplates, &SandboxService::list_templates);
  offer(api::checkpoints::kRemoveTemplate, &SandboxService::remove_template);
  offer(api::volumes::kCreate, &SandboxService::create_volume);
  offer(api::volumes::kGet, &SandboxService::get_volume);
  offer(api::volumes::kList, &SandboxService::list_volumes);
  offer(api::volumes::kRemove, &SandboxService::remove_volume);
}

Task<api::Checkpoint> SandboxService::create_checkpoint(const api::CheckpointCall& request) {
  require_owner(request.caller);
  const EntryPtr entry = usable(request.caller, request.id);
  validate(request.spec);
  co_return co_await checkpoints_.create(entry, request);
}

Task<api::Checkpoint> SandboxService::get_checkpoint(const api::NamedCall& request) {
  require_owner(request.caller);
  co_await cluster_.catch_up();
  co_return checkpoints_.get(request);
}

Task<api::Checkpoints> SandboxService::list_checkpoints(const api::CheckpointQuery& query) {
  require_owner(query.caller);
  co_await cluster_.catch_up();
  co_return checkpoints_.list(query);
}

Task<api::Empty> SandboxService::remove_checkpoint(const api::NamedCall& request) {
  require_owner(request.caller);
  co_await cluster_.catch_up();
  co_await checkpoints_.remove(request);
  co_return kNothing;
}

Task<api::Checkpoint> SandboxService::create_template(const api::TemplateCall& request) {
  require_owner(request.caller);
  const EntryPtr entry = usable(request.caller, request.id);
  validate_key(request.spec.name, "template");
  co_return co_await checkpoints_.create_template(entry, request);
}

Task<api::Checkpoint> SandboxService::get_template(const api::NamedCall& request) {
  require_owner(request.caller);
  co_await cluster_.catch_up();
  co_return checkpoints_.get_template(request);
}

Task<api::Templates> SandboxService::list_templates(const api::Caller& caller) {
  require_owner(caller);
  co_await cluster_.catch_up();
  co_return checkpoints_.list_templates(caller);
}

Task<api::Empty> SandboxService::remove_template(const api::NamedCall& request) {
  require_owner(request.caller);
  co_await cluster_.catch_up();
  co_await checkpoints_.remove_template(request);
  co_return kNothing;
}

Task<api::Volume> SandboxService::create_volume(const api::VolumeCall& request) {
  require_owner(request.caller);
  validate_key(request.spec.name, "volume");

  const api::NamedCall same{.caller = request.caller, .name = request.spec.name};
  if (const std::optional<api::Volume> found = co_await find_volume(same)) {
    throw Error(Code::kConflict, concat("there is a volume ", quote(found->name), " already"));
  }

  api::VolumeSpec spec = request.spec;
  spec.name = key_for(request.caller.tenant, spec.name);
  api::Volume volume = co_await volumes_.create(spec, config_.defaults.disk_mb);
  volume.node = cluster_.name();
  co_return volume;
}

Task<api::Volume> SandboxService::get_volume(const api::NamedCall& request) {
  require_owner(request.caller);
  std::optional<api::Volume> volume = co_await find_volume(request);
  if (!volume) {
    throw no_such_volume(request.name);
  }
  co_return std::move(*volume);
}

Task<api::Volumes> SandboxService::list_volumes(const api::Caller& caller) {
  require_owner(caller);
  api::Volumes all = volumes_.list();
  std::erase_if(all.volumes, [&](const api::Volume& one) { return !may_see(caller, one.tenant); });
  for (api::Volume& volume : all.volumes) {
    volume.node = cluster_.name();
  }

  if (!caller.hops) {
    const Poll poll = co_await cluster_.poll(Errand(api::volumes::kList, caller));
    for (const auto& [node, reply] : poll.replies) {
      std::ranges::move(decode<api::Volumes>(reply).volumes, std::back_inserter(all.volumes));
    }
    all.incomplete = poll.incomplete();
  }
  std::ranges::sort(all.volumes, {},
                    [](const api::Volume& one) { return std::tie(one.name, one.node); });
  co_return all;
}

Task<api::Empty> SandboxService::remove_volume(const api::NamedCall& request) {
  const api::Volume volume = co_await get_volume(request);
  if (volume.node == cluster_.name()) {
    co_await volumes_.remove(key_for(request.caller.tenant, request.name));
  } else {
    co_await cluster_.ask(volume.node.value(), Errand(api::volumes::kRemove, request));
  }
  co_return kNothing;
}

Task<std::optional<api::Volume>> SandboxService::find_volume(const api::NamedCall& request) {
  if (const std::string key = key_for(request.caller.tenant, request.name); volumes_.has(key)) {
    api::Volume volume = volumes_.get(key);
    volume.node = cluster_.name();
    co_return volume;
  }
  if (request.caller.hops) {
    co_return std::nullopt;
  }

  const Poll poll = co_await cluster_.poll(Errand(api::volumes::kGet, request));
  if (!poll.replies.empty()) {
    co_return decode<api::Volume>(poll.replies.begin()->second);
  }
  if (const std::optional<std::string> silence = poll.incomplete()) {
    throw Error(Code::kNoCapacity, concat("cannot tell whether there is a volume ",
                                          quote(request.name), ", since ", *silence));
  }
  co_return std::nullopt;
}

}  // namespace cloche::core
