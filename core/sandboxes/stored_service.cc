// The core's checkpoints/1 and volumes/1.
#include "core/sandboxes/service.h"
#include "core/sandboxes/validation.h"

namespace cloche::core {

void SandboxService::serve_stored() {
  serve(api::checkpoints::kCreate, &SandboxService::create_checkpoint);
  serve(api::checkpoints::kGet, &SandboxService::get_checkpoint);
  serve(api::checkpoints::kList, &SandboxService::list_checkpoints);
  serve(api::checkpoints::kRemove, &SandboxService::remove_checkpoint);
  serve(api::checkpoints::kCreateTemplate, &SandboxService::create_template);
  serve(api::checkpoints::kGetTemplate, &SandboxService::get_template);
  serve(api::checkpoints::kListTemplates, &SandboxService::list_templates);
  serve(api::checkpoints::kRemoveTemplate, &SandboxService::remove_template);

  serve(api::volumes::kCreate, &SandboxService::create_volume);
  serve(api::volumes::kGet, &SandboxService::get_volume);
  serve(api::volumes::kList, &SandboxService::list_volumes);
  serve(api::volumes::kRemove, &SandboxService::remove_volume);
}

Task<api::Checkpoint> SandboxService::create_checkpoint(api::CheckpointCall request) {
  require_admin(request.caller);
  validate(request.spec);
  return checkpoints_.create(usable(request.caller, request.id), std::move(request.spec));
}

Task<api::Checkpoint> SandboxService::get_checkpoint(api::NamedCall request) const {
  require_admin(request.caller);
  co_return checkpoints_.get(request.name);
}

Task<api::Checkpoints> SandboxService::list_checkpoints(api::CheckpointQuery query) const {
  require_admin(query.caller);
  co_return checkpoints_.list(query);
}

Task<> SandboxService::remove_checkpoint(api::NamedCall request) {
  require_admin(request.caller);
  return checkpoints_.remove(std::move(request.name));
}

Task<api::Checkpoint> SandboxService::create_template(api::TemplateCall request) {
  require_admin(request.caller);
  validate_key(request.spec.name, "template");
  return checkpoints_.create_template(usable(request.caller, request.id), std::move(request.spec));
}

Task<api::Checkpoint> SandboxService::get_template(api::NamedCall request) const {
  require_admin(request.caller);
  co_return checkpoints_.get_template(request.name);
}

Task<api::Templates> SandboxService::list_templates(api::Caller caller) const {
  require_admin(caller);
  co_return checkpoints_.list_templates();
}

Task<> SandboxService::remove_template(api::NamedCall request) {
  require_admin(request.caller);
  return checkpoints_.remove_template(std::move(request.name));
}

Task<api::Volume> SandboxService::create_volume(api::VolumeCall request) {
  require_admin(request.caller);
  validate_key(request.spec.name, "volume");
  return volumes_.create(std::move(request.spec), config_.defaults.disk_mb);
}

Task<api::Volume> SandboxService::get_volume(api::NamedCall request) const {
  require_admin(request.caller);
  co_return volumes_.get(request.name);
}

Task<api::Volumes> SandboxService::list_volumes(api::Caller caller) const {
  require_admin(caller);
  co_return volumes_.list();
}

Task<> SandboxService::remove_volume(api::NamedCall request) {
  require_admin(request.caller);
  return volumes_.remove(std::move(request.name));
}

}  // namespace cloche::core
