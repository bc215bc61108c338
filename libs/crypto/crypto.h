// The little that Cloche needs from OpenSSL. Digests are in hex.
#pragma once

#include <string>
#include <string_view>

#include "cloche/files.h"

namespace cloche {

std::string sha256(std::string_view bytes);
std::string sha256_of_file(const Path& path);
std::string hmac_sha256(std::string_view key, std::string_view message);

// Takes the same time wherever the two differ.
bool secrets_equal(std::string_view left, std::string_view right);

std::string to_base64(std::string_view bytes);
std::string from_base64(std::string_view text);

}  // namespace cloche
