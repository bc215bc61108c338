// What the container backend adds to an image. Its guest takes them, and removes them.
#pragma once

namespace cloche::layers {

inline constexpr const char* kInjectedFolder = "/.cloche";

// In that folder.
inline constexpr const char* kInjectedGuest = "cloche-guest";
inline constexpr const char* kInjectedIndex = "index";
inline constexpr const char* kInjectedFilter = "seccomp";
inline constexpr const char* kInjectedFilterWithoutSetId = "seccomp-without-set-id";

// gVisor covers an empty /tmp with memory, which neither a snapshot nor a rename would reach.
inline constexpr const char* kInjectedPlaceholder = "/tmp/.cloche";

}  // namespace cloche::layers
