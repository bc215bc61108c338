// An HTTPS server on loopback. /bulk is long, and anything else short.
#pragma once

#include <thread>

#include "plugins/egress/proxy/authority.h"

namespace cloche::bench {

class TlsOrigin {
 public:
  // It makes an authority in `authority_file`, and has a certificate from that.
  TlsOrigin(const Path& authority_file, std::string name, std::int64_t bulk_bytes);
  TlsOrigin(const TlsOrigin&) = delete;
  TlsOrigin& operator=(const TlsOrigin&) = delete;
  ~TlsOrigin();

  [[nodiscard]] std::string port() const;

 private:
  void serve();
  void converse(SSL* session) const;

  egress::Authority authority_;
  std::string name_;
  std::int64_t bulk_bytes_;
  Fd listener_;
  std::jthread thread_;
};

}  // namespace cloche::bench
