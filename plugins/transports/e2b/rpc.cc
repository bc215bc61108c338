#include "plugins/transports/e2b/rpc.h"

#include <algorithm>

#include "plugins/transports/e2b/errors.h"

namespace cloche::e2b {
namespace {

constexpr const char* kStreamType = "application/connect+json";
constexpr int kUnsupportedMediaType = 415;

// As long as a command may be given.
constexpr double kLongestTimeoutSeconds = 31536000;

Task<> throw_after(std::optional<double> timeout) {
  if (timeout) {
    co_await sleep_for(seconds(*timeout));
    throw_timed_out();
  }
}

// No coroutine, so that a malformed timeout is refused before the work begins.
Task<> enforce_timeout(const Request& request) {
  return throw_after(timeout_seconds_of(request));
}

Task<> answer_in_stream(Visit& visit, Task<> (*handler)(Visit&, Stream&)) {
  Stream stream(visit.request.exchange);
  std::optional<Error> failure;
  try {
    co_await guarded(visit.box.explain(handler(visit, stream)), enforce_timeout(visit.request));
  } catch (const Error& error) {
    if (error.code() == Code::kCancelled) {
      throw;
    }
    failure = error;
  }
  co_await stream.finish(failure);
}

void require_no_compression(const http::Head& head) {
  for (const char* field : {"content-encoding", "connect-content-encoding"}) {
    if (head.field(field).value_or("identity") != "identity") {
      throw_left_out("compressed RPCs");
    }
  }
}

Task<> refuse_media_type(http::Exchange& exchange, const Procedure& procedure) {
  const Error error(Code::kUnsupported,
                    concat("this procedure takes the Content-Type ", procedure.media_type));
  return send_json(exchange, kUnsupportedMediaType, encode(rpc_error_of(error)),
                   {{"Accept-Post", procedure.media_type}});
}

}  // namespace

Task<std::optional<std::string>> Stream::receive(http::Patience patience) {
  while (true) {
    if (const std::optional<std::string_view> message = decoder_.next()) {
      co_return std::string(*message);
    }

    const std::string_view piece = co_await exchange_->read_some(patience);
    if (piece.empty()) {
      decoder_.end_of_stream();
      co_return std::nullopt;
    }
    decoder_.add(piece);
  }
}

Task<std::string> Stream::receive_only_json() {
  std::optional<std::string> first = co_await receive(http::Patience::kLimited);
  const std::optional<std::string> second = co_await receive(http::Patience::kLimited);
  if (!first || second) {
    throw Error(Code::kInvalidArgument, "the request must hold exactly one message");
  }
  co_return std::move(*first);
}

Task<> Stream::attend(std::string heartbeat) {
  return all_of(keep_beating(std::move(heartbeat)), exchange_->watch_client());
}

Task<> Stream::keep_beating(std::string heartbeat) {
  while (true) {
    co_await sleep_for(http::kHeartbeat);
    if (exchange_->has_responded() && !writing_) {
      co_await write(connect_rpc::Flags::kMessage, heartbeat);
    }
  }
}

Task<> Stream::finish(std::optional<Error> failure) {
  if (writing_) {
    throw Error(Code::kCancelled, "the call ended while the client had half of a message");
  }

  EndOfStream end;
  if (failure) {
    end.error = rpc_error_of(*failure);
  }
  co_await write(connect_rpc::Flags::kEndOfStream, encode(end));
  co_await exchange_->finish_stream();
}

Task<> Stream::write(connect_rpc::Flags flags, std::string json) {
  while (writing_) {
    co_await written_.wait();
  }

  writing_ = true;
  if (!exchange_->has_responded()) {
    const http::Fields fields{{"Content-Type", kStreamType}};
    co_await exchange_->begin_stream(fields);
  }
  const std::string bytes = connect_rpc::envelope(flags, json);
  co_await exchange_->write(bytes);
  writing_ = false;
  written_.notify();
}

std::optional<double> timeout_seconds_of(const Request& request) {
  const std::string text = request.head().field("connect-timeout-ms").value_or("0");
  const std::int64_t milliseconds = parse_integer(text).value_or(-1);
  if (milliseconds < 0) {
    throw Error(Code::kInvalidArgument,
                concat("Connect-Timeout-Ms must be a whole number, not ", quote(text)));
  }
  if (milliseconds == 0) {
    return std::nullopt;
  }
  return std::min(static_cast<double>(milliseconds) / 1000, kLongestTimeoutSeconds);
}

Task<> await_impatience(Request& request) {
  return all_of(enforce_timeout(request), request.exchange.watch_client());
}

void throw_timed_out() {
  throw Error(Code::kTimeout, "the call's timeout has passed");
}

Procedure streaming(Task<> (*handler)(Visit&, Stream&)) {
  return {.media_type = kStreamType,
          .serve = [handler](Visit& visit) { return answer_in_stream(visit, handler); }};
}

Task<> serve_rpc(Visit& visit, const Service& service) {
  const Request& request = visit.request;
  const std::string& name = request.target.segments.back();
  const auto found = service.find(name);
  if (found == service.end()) {
    throw_left_out(concat("the procedure ", quote(name)));
  }

  const Procedure& procedure = found->second;
  if (request.media_type() != procedure.media_type) {
    return refuse_media_type(request.exchange, procedure);
  }
  require_no_compression(request.head());
  return procedure.serve(visit);
}

}  // namespace cloche::e2b
