// What the container backend adds to an image. Its guest takes them, and removes them.
#pragma once

#include <array>

namespace cloche::layers {

inline constexpr const char* kInjectedFolder = "/.cloche";

// In that folder.
inline constexpr const char* kInjectedGuest = "cloche-guest";
inline constexpr const char* kInjectedIndex = "index";
inline constexpr const char* kInjectedFilter = "seccomp";
inline constexpr const char* kInjectedFilterWithoutSetId = "seccomp-without-set-id";

// gVisor covers an empty /tmp with memory, which neither a snapshot nor a rename would reach.
inline constexpr const char* kInjectedPlaceholder = "/tmp/.cloche";

// The guest writes these as it starts, on every backend.
inline constexpr const char* kCertificates = "/etc/ssl/certs/ca-certificates.crt";
inline constexpr std::array kIdentityFiles{"/etc/hostname", "/etc/hosts", "/etc/machine-id",
                                           "/etc/resolv.conf", kCertificates};

}  // namespace cloche::layers
