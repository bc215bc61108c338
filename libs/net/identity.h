// A server's certificate and key, which follow their files.
#pragma once

#include <string>

#include "libs/net/tls.h"

namespace cloche::net {

// For a client's context too. Throws kInvalidArgument.
void use_certificate(const TlsContext& context, const Path& cert_file, const Path& key_file);

class ServerIdentity {
 public:
  // Throws kInvalidArgument.
  ServerIdentity(Path cert_file, Path key_file);

  // Files that have changed are read first. While they are bad, the last good pair is used.
  TlsSession session();

 private:
  [[nodiscard]] std::string stamp() const;
  [[nodiscard]] TlsContext load() const;

  Path cert_file_;
  Path key_file_;
  std::string stamp_;
  TlsContext context_;
};

}  // namespace cloche::net
