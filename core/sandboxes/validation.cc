#include "core/sandboxes/validation.h"

#include "cloche/error.h"
#include "libs/validation/validation.h"

namespace cloche::core {
namespace {

void refuse_if(bool given, std::string_view field) {
  if (given) {
    throw Error(Code::kUnsupported,
                concat("this version of Cloche does not support ", quote(field)));
  }
}

}  // namespace

void validate(const api::CreateCall& create) {
  const api::SandboxSpec& spec = create.spec;
  refuse_if(spec.volumes.has_value(), "volumes");
  refuse_if(spec.checkpoint.has_value(), "checkpoint");
  refuse_if(spec.template_name.has_value(), "template");

  validate_mounts(create.mounts);
  validate_env(spec.env);
  validate_size(spec.labels.size(), kMaxLabels, "\"labels\"", "entries");
  for (const auto& [name, value] : spec.labels) {
    validate_name(name, "label");
    validate_text(name, kMaxLabelBytes, "a label's name");
    validate_text(value, kMaxLabelBytes, concat("the label ", quote(name)));
  }
  if (create.idempotency_key) {
    if (create.idempotency_key->empty()) {
      throw Error(Code::kInvalidArgument,
                  "the idempotency key is empty; give one, or leave it out");
    }
    validate_size(create.idempotency_key->size(), kMaxIdempotencyKeyBytes, "the idempotency key");
  }
}

}  // namespace cloche::core
