#include "libs/crypto/crypto.h"

#include <fcntl.h>

#include <array>
#include <memory>

#include <openssl/crypto.h>
#include <openssl/evp.h>

#include "cloche/error.h"

namespace cloche {
namespace {

using Digest = std::array<char, 32>;

const unsigned char* as_bytes(std::string_view text) {
  return reinterpret_cast<const unsigned char*>(text.data());
}

unsigned char* as_bytes(char* text) {
  return reinterpret_cast<unsigned char*>(text);
}

void expect(bool succeeded) {
  if (!succeeded) {
    throw Error(Code::kInternal, "OpenSSL cannot compute a digest");
  }
}

}  // namespace

Sha256::Sha256() : context_(::EVP_MD_CTX_new(), ::EVP_MD_CTX_free) {
  expect(context_ && ::EVP_DigestInit(context_.get(), ::EVP_sha256()) == 1);
}

void Sha256::add(std::string_view bytes) {
  expect(::EVP_DigestUpdate(context_.get(), bytes.data(), bytes.size()) == 1);
}

std::string Sha256::finish() {
  Digest digest{};
  expect(::EVP_DigestFinal_ex(context_.get(), as_bytes(digest.data()), nullptr) == 1);
  return to_hex({digest.data(), digest.size()});
}

std::string sha256(std::string_view bytes) {
  Sha256 hash;
  hash.add(bytes);
  return hash.finish();
}

std::string sha256_of_file(const Path& path) {
  const Fd file = open_file(path, O_RDONLY);
  Sha256 hash;
  std::string buffer(std::size_t{256} << 10, '\0');
  while (const std::size_t size = read_blocking(file.get(), buffer)) {
    hash.add({buffer.data(), size});
  }
  return hash.finish();
}

std::string sha1(std::string_view bytes) {
  Digest digest{};
  unsigned size = 0;
  expect(::EVP_Digest(bytes.data(), bytes.size(), as_bytes(digest.data()), &size, ::EVP_sha1(),
                      nullptr) == 1);
  return to_hex({digest.data(), size});
}

Hmac::Hmac(std::string_view key) : context_(nullptr, ::EVP_MAC_CTX_free) {
  const std::unique_ptr<EVP_MAC, void (*)(EVP_MAC*)> algorithm(
      ::EVP_MAC_fetch(nullptr, "HMAC", nullptr), ::EVP_MAC_free);
  expect(algorithm != nullptr);
  context_.reset(::EVP_MAC_CTX_new(algorithm.get()));

  std::string digest = "SHA256";
  const std::array settings{::OSSL_PARAM_construct_utf8_string("digest", digest.data(), 0),
                            ::OSSL_PARAM_construct_end()};
  expect(context_ &&
         ::EVP_MAC_init(context_.get(), as_bytes(key), key.size(), settings.data()) == 1);
}

std::string Hmac::of(std::string_view message) const {
  Digest digest{};
  expect(::EVP_MAC_init(context_.get(), nullptr, 0, nullptr) == 1 &&
         ::EVP_MAC_update(context_.get(), as_bytes(message), message.size()) == 1 &&
         ::EVP_MAC_final(context_.get(), as_bytes(digest.data()), nullptr, digest.size()) == 1);
  return to_hex({digest.data(), digest.size()});
}

bool secrets_equal(std::string_view left, std::string_view right) {
  return left.size() == right.size() &&
         ::CRYPTO_memcmp(left.data(), right.data(), left.size()) == 0;
}

std::string to_base64(std::string_view bytes) {
  std::string text((bytes.size() + 2) / 3 * 4, '\0');
  ::EVP_EncodeBlock(as_bytes(text.data()), as_bytes(bytes), static_cast<int>(bytes.size()));
  return text;
}

std::string from_base64(std::string_view text) {
  std::string bytes(text.size() / 4 * 3 + 3, '\0');
  const int size =
      ::EVP_DecodeBlock(as_bytes(bytes.data()), as_bytes(text), static_cast<int>(text.size()));

  // OpenSSL decodes padding as zeros.
  const int padding =
      static_cast<int>(text.ends_with('=')) + static_cast<int>(text.ends_with("=="));
  if (size < padding) {
    throw Error(Code::kInvalidArgument, "expected base64");
  }
  bytes.resize(size - padding);
  return bytes;
}

}  // namespace cloche
