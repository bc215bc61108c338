// The server's side of the Connect protocol, with the JSON codec and without compression.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>

#include "libs/connect/envelope.h"
#include "plugins/transports/e2b/request.h"

namespace cloche::e2b {

inline constexpr std::size_t kMaxMessageBytes = std::size_t{8} << 20;

// Both directions of a streaming call.
class Stream {
 public:
  explicit Stream(http::Exchange& exchange) : exchange_(&exchange) {}

  // Nothing once the client has sent its last.
  Task<std::optional<std::string>> receive(http::Patience patience);

  // For a call whose request is one message.
  template <class Question>
  Task<Question> receive_only() {
    const std::string json = co_await receive_only_json();
    co_return decode<Question>(json);
  }

  template <class Answer>
  Task<> send(const Answer& answer) {
    return write(connect_rpc::Flags::kMessage, encode(answer));
  }

  // A guard for when all has been received. It throws if the client hangs up, and from the first
  // reply on it sends `heartbeat` now and then.
  Task<> attend(std::string heartbeat);

  Task<> finish(std::optional<Error> failure);

 private:
  Task<std::string> receive_only_json();
  Task<> keep_beating(std::string heartbeat);
  Task<> write(connect_rpc::Flags flags, std::string json);

  http::Exchange* exchange_;
  connect_rpc::EnvelopeDecoder decoder_{kMaxMessageBytes};
  bool writing_ = false;  // It stays set if a write is cut short.
  Signal written_;
};

struct Procedure {
  const char* media_type = nullptr;
  std::function<Task<>(Visit&)> serve;
};

// By the names of its procedures.
using Service = std::map<std::string, Procedure>;

// How long the client will wait for the whole call, if it has said.
std::optional<double> timeout_seconds_of(const Request& request);

// A guard that throws when the client hangs up, and kTimeout when its time is over.
Task<> await_impatience(Request& request);

[[noreturn]] void throw_timed_out();

template <class Question, class Answer>
Task<> answer_once(Visit& visit, Task<Answer> (*handler)(Visit&, Question)) {
  http::Exchange& exchange = visit.request.exchange;
  const std::string body = co_await exchange.read_all(kMaxMessageBytes);
  const Answer answer =
      co_await guarded(handler(visit, decode<Question>(body)), await_impatience(visit.request));

  const std::string json = encode(answer);
  co_await send_json(exchange, kOk, json);
}

template <class Question, class Answer>
Procedure unary(Task<Answer> (*handler)(Visit&, Question)) {
  return {.media_type = "application/json",
          .serve = [handler](Visit& visit) { return answer_once(visit, handler); }};
}

// What the handler throws is sent as the end of the stream.
Procedure streaming(Task<> (*handler)(Visit&, Stream&));

// For a request to /SERVICE/PROCEDURE.
Task<> serve_rpc(Visit& visit, const Service& service);

}  // namespace cloche::e2b
