// How a host and a guest find out which certificates the guest lacks, without sending them all.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace cloche {

// Each with any comment before it, but without blanks at its ends. They point into `pem`.
std::vector<std::string_view> split_certificates(std::string_view pem);

// If two builds differ in this, certificates are only sent needlessly.
std::uint64_t tag_of(std::string_view pem);

}  // namespace cloche
