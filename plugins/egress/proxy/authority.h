// The node's own certificate authority, which only its guests trust. Its key never leaves the node.
#pragma once

#include <cstdint>
#include <string>

#include "libs/base/recent.h"
#include "libs/net/tls.h"

namespace cloche::egress {

class Authority {
 public:
  // Reads the file, or makes it.
  explicit Authority(const Path& file);

  [[nodiscard]] const std::string& certificate_pem() const { return pem_; }

  // A server that presents a certificate for `host`, and speaks HTTP/1.1. `now` is in Unix seconds.
  net::TlsSession session_for(const std::string& host, std::int64_t now);

 private:
  static constexpr std::size_t kMaxIssued = 1024;

  struct Issued {
    net::Certificate certificate;
    std::int64_t at = 0;
  };

  net::Key key_;
  net::Certificate certificate_;
  std::string pem_;
  net::Key server_key_;
  net::TlsContext context_;
  Recent<std::string, Issued> issued_{kMaxIssued};
};

}  // namespace cloche::egress
