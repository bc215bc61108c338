// Tells from a client's first bytes what it speaks, and leaves them unread.
#pragma once

#include <cstdint>
#include <string>

#include "libs/net/stream.h"

namespace cloche::egress {

struct Opening {
  enum class Kind : std::uint8_t { kOther, kHttp, kTls };

  Kind kind = Kind::kOther;
  std::string server_name;  // As TLS gives it. Empty if it gives none, or cannot be read.
};

// With `awaits_line`, it waits for the rest of what may be a request's first line. Another
// protocol's client may be waiting for us meanwhile.
Task<Opening> read_opening(net::Stream& client, bool awaits_line);

}  // namespace cloche::egress
