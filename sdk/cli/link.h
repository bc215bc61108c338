// Our end of a WebSocket to the node, for a loop that polls other things too.
#pragma once

#include <poll.h>

#include "cloche/client.h"
#include "libs/http/websocket.h"

namespace cloche::cli {

class Link : public http::WebSocket {
 public:
  explicit Link(Upgraded connection);

  // Whether to read more of what is to be sent.
  [[nodiscard]] bool has_room();

  [[nodiscard]] pollfd interest();

  // Takes what poll() made of interest(). Throws if the connection has broken.
  void exchange(const pollfd& state);

 private:
  Fd socket_;
  std::string buffer_ = std::string(kChunkSize, '\0');
};

}  // namespace cloche::cli
