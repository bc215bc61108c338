// One request and its response, on the server's side.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "cloche/task.h"
#include "cloche/wait.h"
#include "libs/http/parser.h"

namespace cloche::http {

// How often a quiet stream is written to, so that proxies keep it and a lost client is noticed.
inline constexpr auto kHeartbeat = std::chrono::seconds(5);

[[noreturn]] void throw_client_has_gone();

// What the exchanges of one connection share.
struct Connection {
  int socket;
  Parser parser{Direction::kRequests};

  // While we wait for a client that has no reason to be slow, this is when we give up on it.
  std::optional<Clock::time_point> deadline;

  // Reads more for the parser. False if the client has closed its end.
  Task<bool> read_more();
};

// Whether the client may take as long as it likes over the next piece of a body.
enum class Patience : std::uint8_t { kLimited, kEndless };

// What access_log.h keeps of a request.
struct AccessRecord {
  Clock::time_point start = Clock::now();
  std::string request_id;
  std::optional<std::string> tenant;
};

// Reading and writing may go on at the same time. Both throw kCancelled if the client has gone.
class Exchange {
 public:
  Exchange(Connection& connection, const Head& request)
      : connection_(&connection), request_(&request) {}

  [[nodiscard]] const Head& request() const { return *request_; }

  // The next piece of the body, valid until the next read. Empty at its end.
  Task<std::string_view> read_some(Patience patience = Patience::kLimited);

  // Throws kTooLarge as soon as that is known.
  Task<std::string> read_all(std::size_t limit);

  // Never returns: throws when the client hangs up. Run it as a guard once the body has been read.
  Task<> watch_client();

  Task<> respond(int status, Fields fields, std::string_view body);

  // A response in pieces, which are chunks unless `fields` has a "content-length". If it is not
  // finished, the client sees the connection break.
  Task<> begin_stream(Fields fields, int status = 200);
  [[nodiscard]] Task<> write(std::string_view bytes) const;
  Task<> finish_stream();

  // Answers 101, after which socket() is the caller's to use. Returns what the client has sent on
  // it already.
  Task<std::string> switch_protocols(Fields fields);
  [[nodiscard]] int socket() const { return connection_->socket; }

  [[nodiscard]] bool has_responded() const { return status_ != 0; }
  [[nodiscard]] int status() const { return status_; }

  // Whether another request can follow on the connection.
  [[nodiscard]] bool is_reusable() const { return finished_ && can_keep_alive(); }

  std::optional<AccessRecord> access;

 private:
  void begin_response(int status, Fields& fields);
  [[nodiscard]] bool can_keep_alive() const;
  Task<> allow_body();
  Task<> send(std::string bytes);

  Connection* connection_;
  const Head* request_;
  bool body_allowed_ = false;
  int status_ = 0;
  bool chunked_ = false;
  bool finished_ = false;
};

}  // namespace cloche::http
