// Where a guest's way out begins. All of it is on the guest's own loopback.
#pragma once

#include <cstdint>

namespace cloche::guest {

// The one listener, for clients that use it as their proxy and for those that are redirected to it.
// It is above the range of ephemeral ports.
inline constexpr std::uint16_t kOutletPort = 61080;

inline constexpr std::uint32_t kResolverAddress = 0x7F000035;  // 127.0.0.53

// Names resolve into 198.18.0.0/16. No real host has that, since it is set aside for benchmarks.
inline constexpr std::uint16_t kNamesNetwork = 0xC612;
inline constexpr std::uint32_t kOwnAddress = 0xC6120001;
inline constexpr std::uint32_t kFirstNameAddress = 0xC6120100;

}  // namespace cloche::guest
