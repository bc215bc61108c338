// The little that Cloche needs from OpenSSL. Digests are in hex.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "cloche/files.h"

struct evp_mac_ctx_st;
struct evp_md_ctx_st;

namespace cloche {

std::string sha256(std::string_view bytes);
std::string sha256_of_file(const Path& path);

// The same for what comes in pieces.
class Sha256 {
 public:
  Sha256();

  void add(std::string_view bytes);
  std::string finish();

 private:
  std::unique_ptr<evp_md_ctx_st, void (*)(evp_md_ctx_st*)> context_;
};

// Only for protocols that demand it.
std::string sha1(std::string_view bytes);

// HMAC-SHA256 under one key. Setting a key up costs several times what using it does.
class Hmac {
 public:
  explicit Hmac(std::string_view key);

  // For one thread at a time.
  [[nodiscard]] std::string of(std::string_view message) const;

 private:
  std::unique_ptr<evp_mac_ctx_st, void (*)(evp_mac_ctx_st*)> context_;
};

// Takes the same time wherever the two differ.
bool secrets_equal(std::string_view left, std::string_view right);

std::string to_base64(std::string_view bytes);
std::string from_base64(std::string_view text);

}  // namespace cloche
