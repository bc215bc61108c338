#include "libs/validation/validation.h"

#include "cloche/error.h"

namespace cloche {

void validate_size(std::size_t size, std::size_t most, std::string_view what,
                   std::string_view unit) {
  if (size > most) {
    throw Error(Code::kTooLarge,
                concat(what, " has ", size, " ", unit, ", and the limit is ", most));
  }
}

void validate_text(const std::string& text, std::size_t most, std::string_view what) {
  validate_size(text.size(), most, what);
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
  validate_size(total, kMaxEnvBytes, "\"env\"");
}

void validate_path(const std::string& path, std::string_view what) {
  if (path.empty()) {
    throw Error(Code::kInvalidArgument, concat(what, " is empty"));
  }
  validate_text(path, kMaxPathBytes, what);
}

}  // namespace cloche
