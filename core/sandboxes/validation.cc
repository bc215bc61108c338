#include "core/sandboxes/validation.h"

#include <set>

#include "cloche/error.h"
#include "libs/validation/validation.h"

namespace cloche::core {
namespace {

void validate_labels(const std::map<std::string, std::string>& labels) {
  validate_size(labels.size(), kMaxLabels, "\"labels\"", "entries");
  for (const auto& [name, value] : labels) {
    validate_name(name, "label");
    validate_text(name, kMaxLabelBytes, "a label's name");
    validate_text(value, kMaxLabelBytes, concat("the label ", quote(name)));
  }
}

void validate_volumes(const api::CreateCall& create) {
  validate_size(create.spec.volumes.size(), kMaxVolumes, "\"volumes\"", "entries");

  std::set<std::string> names;
  std::vector<std::string> targets;
  for (const api::VolumeUse& use : create.spec.volumes) {
    if (!names.insert(use.name).second) {
      throw Error(Code::kInvalidArgument,
                  concat("the volume ", quote(use.name), " is given twice"));
    }
    targets.push_back(use.path);
  }
  for (const api::Mount& mount : create.mounts) {
    targets.push_back(mount.target);
  }
  validate_mount_targets(targets);
}

}  // namespace

void validate(const api::CreateCall& create) {
  validate_mounts(create.mounts);
  validate_volumes(create);
  validate_env(create.spec.env);
  validate_labels(create.spec.labels);
  if (create.idempotency_key) {
    if (create.idempotency_key->empty()) {
      throw Error(Code::kInvalidArgument,
                  "the idempotency key is empty; give one, or leave it out");
    }
    validate_size(create.idempotency_key->size(), kMaxIdempotencyKeyBytes, "the idempotency key");
  }
}

void validate(const api::ForkSpec& fork) {
  if (fork.count && !fork.children.empty()) {
    throw Error(Code::kInvalidArgument, R"(give "count" or "children", not both)");
  }
  validate_size(fork.children.size(), kMaxChildren, "\"children\"", "entries");
}

void validate(const api::Child& child) {
  validate_env(child.env);
  validate_labels(child.labels);
}

void validate(const api::CheckpointSpec& checkpoint) {
  if (const auto& name = checkpoint.name) {
    validate_size(name->size(), kMaxLabelBytes, "a checkpoint's name");
    if (name->empty() || printable(*name) != *name) {
      throw Error(Code::kInvalidArgument, concat("the checkpoint name ", quote(*name),
                                                 " is empty or holds a control character"));
    }
  }
}

void validate_key(const std::string& name, std::string_view kind) {
  if (name.empty() || name.size() > kMaxNameBytes || name.find_first_of("._-") == 0 ||
      name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789._-") != std::string::npos) {
    throw Error(
        Code::kInvalidArgument,
        concat("the ", kind, " name ", quote(name), " must be up to ", kMaxNameBytes,
               " lower-case letters, digits, dots, _ and -, and begin with a letter or digit"));
  }
}

}  // namespace cloche::core
