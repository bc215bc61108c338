// The rules for requests that their schemas cannot state. Each function throws, naming the cause.
#pragma once

#include "cloche/api/sandboxes.h"

namespace cloche::core {

inline constexpr std::size_t kMaxLabels = 64;
inline constexpr std::size_t kMaxLabelBytes = 256;
inline constexpr std::size_t kMaxIdempotencyKeyBytes = 256;
inline constexpr std::size_t kMaxPathBytes = 4095;
inline constexpr std::size_t kMaxEnvBytes = std::size_t{128} << 10;
inline constexpr std::size_t kMaxArgumentBytes = std::size_t{512} << 10;

// Linux takes no longer string as one argument.
inline constexpr std::size_t kMaxOneArgumentBytes = (std::size_t{128} << 10) - 1;

void validate(const api::CreateCall& create);
void validate(const api::Command& command);
void validate_path(const std::string& path, std::string_view field);

}  // namespace cloche::core
