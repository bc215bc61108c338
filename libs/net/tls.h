// Owners for OpenSSL's objects, and the checks that a client of ours makes.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include <openssl/ssl.h>

#include "cloche/files.h"
#include "cloche/task.h"

namespace cloche::net {

template <auto kFree>
struct Freeing {
  void operator()(auto* object) const { kFree(object); }
};

using Bio = std::unique_ptr<BIO, Freeing<BIO_free>>;
using Certificate = std::unique_ptr<X509, Freeing<X509_free>>;
using Key = std::unique_ptr<EVP_PKEY, Freeing<EVP_PKEY_free>>;
using TlsContext = std::unique_ptr<SSL_CTX, Freeing<SSL_CTX_free>>;
using TlsSession = std::unique_ptr<SSL, Freeing<SSL_free>>;

// Throws with OpenSSL's own complaint unless it `worked`. `operation` completes "cannot".
void expect(bool worked, std::string_view operation);

// Trusts the host's authorities, as SSL_CERT_FILE and SSL_CERT_DIR say, and those in `extra_ca`.
// They are read at the first use, since that takes tens of milliseconds.
class ClientTrust {
 public:
  explicit ClientTrust(std::optional<Path> extra_ca) : extra_ca_(std::move(extra_ca)) {}

  // For servers that ask who we are. Throws kInvalidArgument.
  void identify_with(const Path& cert_file, const Path& key_file);

  // Its handshake fails unless the server proves that it is `host`.
  Task<TlsSession> session_for(std::string host);

 private:
  std::optional<Path> extra_ca_;
  TlsContext context_;
};

// Only the certificates of a PEM file, which may hold a key too.
std::string certificates_in(std::string_view pem);

// Those of the host's file of authorities.
std::string host_certificates();

}  // namespace cloche::net
