#include "plugins/transports/e2b/bodies.h"

#include <utility>

#include "plugins/transports/e2b/errors.h"

namespace cloche::e2b {

Body::Body(http::Exchange& exchange) : exchange_(&exchange) {
  const std::string coding =
      lower_case(exchange.request().field("content-encoding").value_or("identity"));
  if (coding == "gzip") {
    inflater_.emplace();
  } else if (coding != "identity") {
    throw_left_out("the Content-Encoding " + quote(coding));
  }
}

Task<std::string_view> Body::read() {
  if (!inflater_) {
    co_return co_await exchange_->read_some();
  }

  while (true) {
    // A few bytes can stand for very many, and others are waiting for the loop.
    co_await yield();
    if (const std::string_view piece = inflater_->take(compressed_); !piece.empty()) {
      co_return piece;
    }

    compressed_ = co_await exchange_->read_some();
    if (compressed_.empty() && !inflater_->has_ended()) {
      throw Error(Code::kInvalidArgument, "the gzipped body is cut short");
    }
    if (compressed_.empty()) {
      co_return std::string_view();
    }
  }
}

Task<std::optional<FormPiece>> Form::next_part() {
  while (!ahead_) {
    co_await read();
  }
  if (ahead_->kind == FormPiece::Kind::kHead) {
    co_return std::exchange(ahead_, std::nullopt);
  }

  // So that the connection can be used again.
  for (bool more = true; more;) {
    const std::string_view epilogue = co_await body_->read();
    more = !epilogue.empty();
  }
  co_return std::nullopt;
}

Task<std::string_view> Form::read() {
  while (!ahead_) {
    std::optional<FormPiece> piece = parser_.next();
    if (piece && piece->kind == FormPiece::Kind::kContent) {
      co_return piece->content;
    }
    if (piece) {
      ahead_ = std::move(piece);
      break;
    }

    const std::string_view bytes = co_await body_->read();
    if (bytes.empty()) {
      throw Error(Code::kInvalidArgument, "the form ends before its last boundary");
    }
    parser_.add(bytes);
  }
  co_return std::string_view();
}

}  // namespace cloche::e2b
