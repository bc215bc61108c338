// The rules for a create that its schema cannot state. It throws, naming the cause.
#pragma once

#include "cloche/api/sandboxes.h"

namespace cloche::core {

inline constexpr std::size_t kMaxLabels = 64;
inline constexpr std::size_t kMaxLabelBytes = 256;
inline constexpr std::size_t kMaxIdempotencyKeyBytes = 256;

void validate(const api::CreateCall& create);

}  // namespace cloche::core
