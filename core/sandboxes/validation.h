// The rules for requests that their schemas cannot state. Each throws, naming the cause.
#pragma once

#include "cloche/api/checkpoints.h"

namespace cloche::core {

inline constexpr std::size_t kMaxLabels = 64;
inline constexpr std::size_t kMaxLabelBytes = 256;
inline constexpr std::size_t kMaxIdempotencyKeyBytes = 256;
inline constexpr std::size_t kMaxVolumes = 4;
inline constexpr std::size_t kMaxChildren = 256;
inline constexpr std::size_t kMaxNameBytes = 64;

void validate(const api::CreateCall& create);
void validate(const api::ForkSpec& fork);
void validate(const api::Child& child);
void validate(const api::CheckpointSpec& checkpoint);

// The name of a template or a volume.
void validate_key(const std::string& name, std::string_view kind);

}  // namespace cloche::core
