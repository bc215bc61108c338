// Blanks secrets in what a WebSocket server sends. It frames messages anew, so that a secret is
// caught across fragments, and the end of a message never waits for the next.
#pragma once

#include <cstdint>

#include "plugins/egress/proxy/redactor.h"

namespace cloche::egress {

class WebSocketRedactor {
 public:
  explicit WebSocketRedactor(const Redactor& redactor) : messages_(redactor), controls_(redactor) {}

  // Throws for a frame that is masked or compressed, and so cannot be read.
  std::string pass(std::string_view bytes);

 private:
  bool take_header(std::string_view& input, std::string& output);

  Redactor messages_;
  Redactor controls_;
  std::string pending_;
  bool in_frame_ = false;
  bool final_ = false;
  std::uint64_t left_ = 0;
  unsigned opcode_ = 0;  // For the next frame that we send.
};

}  // namespace cloche::egress
