// Checks of what callers send that a schema cannot state. Each throws, and `what` names the place.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "cloche/api/backend.h"

namespace cloche {

inline constexpr std::size_t kMaxPathBytes = 4095;
inline constexpr std::size_t kMaxEnvBytes = std::size_t{128} << 10;

// Linux takes no longer string as one argument.
inline constexpr std::size_t kMaxOneArgumentBytes = (std::size_t{128} << 10) - 1;

void validate_size(std::size_t size, std::size_t most, std::string_view what,
                   std::string_view unit = "bytes");

// For what goes into a system call, and so can hold no NUL.
void validate_text(const std::string& text, std::size_t most, std::string_view what);

// The first half of NAME=VALUE.
void validate_name(const std::string& name, std::string_view kind);

void validate_env(const std::map<std::string, std::string>& env);
void validate_mount_targets(const std::vector<std::string>& targets);
void validate_mounts(const std::vector<api::Mount>& mounts);
void require_mountable(const std::vector<api::Mount>& mounts, const api::BackendInfo& backend);
void validate_path(const std::string& path, std::string_view what);

}  // namespace cloche
