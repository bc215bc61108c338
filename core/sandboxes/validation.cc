#include "core/sandboxes/validation.h"

#include "cloche/error.h"

namespace cloche::core {
namespace {

void limit(std::size_t size, std::size_t most, std::string_view what,
           std::string_view unit = "bytes") {
  if (size > most) {
    throw Error(Code::kTooLarge,
                concat(what, " has ", size, " ", unit, ", and the limit is ", most));
  }
}

void validate_text(const std::string& text, std::size_t most, std::string_view what) {
  limit(text.size(), most, what);
  if (text.find('\0') != std::string::npos) {
    throw Error(Code::kInvalidArgument,
                concat(what, " holds a NUL character, which Linux cannot pass on"));
  }
}

void validate_name(const std::string& name, std::string_view kind) {
  if (name.empty() || name.find('=') != std::string::npos) {
    throw Error(Code::kInvalidArgument,
                concat("the ", kind, " name ", quote(name), " is empty or holds \"=\""));
  }
}

void validate_env(const std::map<std::string, std::string>& env) {
  std::size_t total = 0;
  for (const auto& [name, value] : env) {
    validate_name(name, "variable");
    const std::string entry = concat(name, "=", value);
    validate_text(entry, kMaxOneArgumentBytes, concat("the variable ", quote(name)));
    total += entry.size();
  }
  limit(total, kMaxEnvBytes, "\"env\"");
}

void refuse_if(bool given, std::string_view field) {
  if (given) {
    throw Error(Code::kUnsupported,
                concat("this version of Cloche does not support ", quote(field)));
  }
}

}  // namespace

void validate(const api::CreateCall& create) {
  const api::SandboxSpec& spec = create.spec;
  refuse_if(spec.egress.has_value(), "egress");
  refuse_if(spec.volumes.has_value(), "volumes");
  refuse_if(spec.checkpoint.has_value(), "checkpoint");
  refuse_if(spec.template_name.has_value(), "template");

  validate_env(spec.env);
  limit(spec.labels.size(), kMaxLabels, "\"labels\"", "entries");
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
    limit(create.idempotency_key->size(), kMaxIdempotencyKeyBytes, "the idempotency key");
  }
}

void validate(const api::Command& command) {
  if (command.argv.empty() != command.command.has_value()) {
    throw Error(Code::kInvalidArgument,
                R"(give either "argv" or "command" (a shell line), and not both)");
  }

  std::size_t total = 0;
  for (const std::string& argument : command.argv) {
    validate_text(argument, kMaxOneArgumentBytes, "an argument");
    total += argument.size() + 1;
  }
  limit(total, kMaxArgumentBytes, "\"argv\"");

  validate_text(command.command.value_or(""), kMaxOneArgumentBytes, "\"command\"");
  validate_text(command.user.value_or(""), kMaxLabelBytes, "\"user\"");
  validate_env(command.env);
  if (command.cwd) {
    validate_path(*command.cwd, "\"cwd\"");
  }
}

void validate_path(const std::string& path, std::string_view field) {
  if (path.empty()) {
    throw Error(Code::kInvalidArgument, concat(field, " is empty"));
  }
  validate_text(path, kMaxPathBytes, field);
}

}  // namespace cloche::core
