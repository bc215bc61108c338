// Unpredictable bytes and names, from the kernel.
#pragma once

#include <cstdint>
#include <string>

namespace cloche {

std::string random_bytes(std::size_t count);

std::uint32_t random_number();

// 20 lower-case letters and digits, the first a letter: fit for an id, a host name or a file name.
std::string random_name();

}  // namespace cloche
