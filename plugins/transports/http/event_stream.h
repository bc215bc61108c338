// Responses of one JSON object a line.
#pragma once

#include <string>

#include "cloche/stream.h"
#include "plugins/transports/http/request.h"

namespace cloche::http_api {

// Lines go out whole and one at a time. The head waits for the first, so that what cannot start
// gets a proper status.
class EventStream {
 public:
  explicit EventStream(http::Exchange& exchange) : exchange_(&exchange) {}

  Task<> send(std::string lines);

  // Never returns. Writing is the only way to notice a client that has gone while we do not read.
  Task<> keep_beating();

  // A failure takes the place of `last_line`, or if there has been no line, is thrown.
  Task<> finish(std::optional<Error> failure, std::string last_line = "");

 private:
  http::Exchange* exchange_;
  bool sending_ = false;
  Signal sent_;
};

}  // namespace cloche::http_api
