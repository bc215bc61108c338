#include "libs/http/exchange.h"

#include <poll.h>

#include <algorithm>

#include "cloche/error.h"
#include "cloche/stream.h"

namespace cloche::http {
namespace {

constexpr auto kBodyStall = std::chrono::seconds(60);
constexpr int kNotModified = 304;

}  // namespace

void throw_client_has_gone() {
  throw Error(Code::kCancelled, "the client has gone");
}

Task<bool> Connection::read_more() {
  const std::size_t size = co_await read_some(socket, parser.space());
  parser.filled(size);
  co_return size > 0;
}

Task<std::string_view> Exchange::read_some(Patience patience) {
  Parser& parser = connection_->parser;
  while (true) {
    if (const std::string_view piece = parser.body(); !piece.empty() || parser.message_ended()) {
      co_return piece;
    }

    co_await allow_body();
    if (patience == Patience::kLimited) {
      connection_->deadline = Clock::now() + kBodyStall;
    }
    const bool more = co_await connection_->read_more();
    connection_->deadline.reset();
    if (!more) {
      throw_client_has_gone();
    }
  }
}

Task<std::string> Exchange::read_all(std::size_t limit) {
  std::string body;
  while (request_->content_length.value_or(body.size()) <= limit) {
    const std::string_view piece = co_await read_some();
    if (piece.empty()) {
      co_return body;
    }
    body += piece;
  }
  throw Error(Code::kTooLarge, concat("the request's body is over the limit of ", limit, " bytes"));
}

Task<> Exchange::watch_client() {
  co_await readable(connection_->socket);

  // If it has sent its next request, the socket stays readable, and all we can do is look again.
  for (pollfd state{.fd = connection_->socket, .events = POLLRDHUP}; ::poll(&state, 1, 0) == 0;) {
    co_await sleep_for(std::chrono::seconds(1));
  }
  throw_client_has_gone();
}

Task<> Exchange::respond(int status, Fields fields, std::string_view body) {
  if (!can_keep_alive()) {
    fields.emplace_back("Connection", "close");
  }
  begin_response(status, fields);
  finished_ = true;

  std::string head = status == kNoContent ? format_head(status_line(status), fields)
                                          : format_head(status_line(status), fields, body.size());
  return send(request_->method == "HEAD" ? std::move(head) : std::move(head.append(body)));
}

Task<> Exchange::begin_stream(Fields fields, int status) {
  const bool has_body =
      request_->method != "HEAD" && status != kNoContent && status != kNotModified;
  chunked_ =
      has_body && std::ranges::count(fields, "content-length", &Fields::value_type::first) == 0;
  if (chunked_ && request_->is_http_1_0) {
    throw Error(Code::kInvalidArgument, "this route streams its reply, which needs HTTP/1.1");
  }
  if (chunked_) {
    fields.emplace_back("Transfer-Encoding", "chunked");
  }
  if (!request_->keep_alive) {
    fields.emplace_back("Connection", "close");
  }

  co_await allow_body();
  begin_response(status, fields);
  co_await send(format_head(status_line(status), fields));
}

Task<> Exchange::write(std::string_view bytes) const {
  const bool framed = chunked_ && !bytes.empty();
  const std::string header = framed ? chunk_header(bytes.size()) : "";
  const std::string_view trailer = framed ? "\r\n" : "";
  const bool sent = co_await write_all(socket(), header, bytes, trailer);
  if (!sent) {
    throw_client_has_gone();
  }
}

Task<> Exchange::finish_stream() {
  finished_ = true;
  return send(chunked_ ? format_chunk("") : "");
}

Task<std::string> Exchange::switch_protocols(Fields fields) {
  fields.emplace_back("Connection", "Upgrade");
  begin_response(kSwitchingProtocols, fields);
  co_await send(format_head(status_line(kSwitchingProtocols), fields));
  co_return connection_->parser.take_unread();
}

void Exchange::begin_response(int status, Fields& fields) {
  status_ = status;
  if (access) {
    fields.emplace_back("X-Request-Id", access->request_id);
  }
}

bool Exchange::can_keep_alive() const {
  return request_->keep_alive && !request_->is_http_1_0 && connection_->parser.message_ended();
}

// Not before the body is wanted, so that a refusal spares the client the upload.
Task<> Exchange::allow_body() {
  if (!std::exchange(body_allowed_, true) && request_->field("expect") &&
      !connection_->parser.message_ended()) {
    co_await send("HTTP/1.1 100 Continue\r\n\r\n");
  }
}

Task<> Exchange::send(std::string bytes) {
  const bool sent = co_await write_all(connection_->socket, bytes);
  if (!sent) {
    throw_client_has_gone();
  }
}

}  // namespace cloche::http
