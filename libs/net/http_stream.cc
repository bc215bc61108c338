#include "libs/net/http_stream.h"

#include "cloche/error.h"

namespace cloche::net {

Task<const http::Head*> HttpStream::read_head(bool answers_head) {
  parser_.begin_message(answers_head);
  for (bool more = true; more; more = co_await read_more()) {
    if (const http::Head* head = parser_.head()) {
      co_return head;
    }
  }
  co_return nullptr;
}

Task<std::string_view> HttpStream::read_body() {
  while (true) {
    if (const std::string_view piece = parser_.body(); !piece.empty() || message_ended()) {
      co_return piece;
    }

    const bool more = co_await read_more();
    if (!more) {
      parser_.end_of_stream();
    }
  }
}

Task<std::string> HttpStream::read_rest(std::size_t max_bytes) {
  std::string body;
  for (auto piece = co_await read_body(); !piece.empty(); piece = co_await read_body()) {
    if (body.append(piece).size() > max_bytes) {
      throw Error(Code::kInternal, concat("its answer is over ", max_bytes, " bytes"));
    }
  }
  co_return body;
}

Task<bool> HttpStream::read_more() {
  const std::size_t size = co_await read(parser_.space());
  parser_.filled(size);
  co_return size > 0;
}

}  // namespace cloche::net
