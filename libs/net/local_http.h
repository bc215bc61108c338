// A client of an HTTP server on a Unix socket, for one request at a time.
#pragma once

#include <string>

#include "libs/net/http_stream.h"

namespace cloche::net {

struct Answer {
  int status = 0;
  std::string body;

  [[nodiscard]] bool is_success() const { return status >= 200 && status < 300; }
};

// Each throws kUnreachable if the server hangs up.
class LocalHttp {
 public:
  static constexpr std::size_t kMaxAnswerBytes = std::size_t{4} << 20;

  explicit LocalHttp(Fd socket)
      : stream_(std::move(socket), http::Direction::kResponses, http::kMaxHeadBytes) {}

  Task<Answer> ask(std::string verb, std::string target, std::string json = "");

  // Posts all that `source` holds, as a tar archive.
  Task<Answer> upload(std::string target, int source);

  // For a long answer: after this, take it from read_body(). Returns the status.
  Task<int> begin(std::string verb, std::string target, std::string json = "");
  Task<std::string_view> read_body() { return stream_.read_body(); }
  Task<std::string> read_rest() { return stream_.read_rest(kMaxAnswerBytes); }

 private:
  Task<int> read_status();

  HttpStream stream_;
};

}  // namespace cloche::net
