// What E2B knows of a sandbox and Cloche does not. It is kept in labels, so that it outlasts the
// node, passes to forks, and is there for any node of a cluster.
#pragma once

#include <string_view>

#include "cloche/api/sandboxes.h"

namespace cloche::e2b {

// The other labels are the sandbox's metadata.
inline constexpr std::string_view kOwnLabelPrefix = "e2b.";

inline constexpr const char* kTemplateLabel = "e2b.template";

// Each of these is either absent or "true".
inline constexpr const char* kAutoPauseLabel = "e2b.auto_pause";
inline constexpr const char* kAutoResumeLabel = "e2b.auto_resume";
inline constexpr const char* kPublicLabel = "e2b.public";

inline bool has_label(const api::Sandbox& sandbox, const char* label) {
  return sandbox.labels.contains(label);
}

inline bool is_paused(const api::Sandbox& sandbox) {
  return sandbox.state == api::SandboxState::kHibernated ||
         sandbox.state == api::SandboxState::kArchived;
}

}  // namespace cloche::e2b
