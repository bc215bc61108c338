#include "plugins/egress/proxy/response.h"

#include "libs/inflate/inflater.h"
#include "plugins/egress/proxy/tunnel.h"

namespace cloche::egress {
namespace {

int status_for(Code code) {
  switch (code) {
    case Code::kInvalidArgument:
      return 400;
    case Code::kPermissionDenied:
      return 403;
    case Code::kTooLarge:
      return 431;
    case Code::kNoCapacity:
      return 503;
    default:
      return 502;
  }
}

// Throws for a coding that we cannot look into.
bool is_compressed(const http::Head& head) {
  std::vector<std::string_view> codings = head.list("content-encoding");
  std::erase(codings, "identity");
  const bool known = codings.size() == 1 && (head.lists("content-encoding", "gzip") ||
                                             head.lists("content-encoding", "deflate"));
  if (!codings.empty() && !known) {
    throw Error(
        Code::kInternal,
        "the origin compressed its answer unasked, in a way that cannot be checked for secrets");
  }
  return known;
}

}  // namespace

Task<bool> Response::relay(net::HttpStream& origin) {
  while (true) {
    const http::Head* head = co_await origin.read_head(request_->method == "HEAD");
    if (head == nullptr) {
      co_return false;
    }
    audit_->status = head->status;
    if (head->status >= 200) {
      co_await relay_body(origin, *head);
      co_return true;
    }

    http::Fields fields = head->end_to_end_fields();
    if (is_upgrade()) {
      if (!request_->asks_to_upgrade_to("websocket") || !head->lists("upgrade", "websocket")) {
        throw Error(Code::kInternal, "the origin switched to a protocol that was not asked for");
      }
      fields.emplace_back("Connection", "Upgrade");
      fields.emplace_back("Upgrade", "websocket");
      begun_ = true;
    }

    const std::string text =
        request_->is_http_1_0 ? "" : head_text(head->status, std::move(fields));
    co_await send_to_client(*client_, text);
    if (is_upgrade()) {
      co_return true;
    }
  }
}

Task<> Response::carry_websocket(net::HttpStream& origin) {
  client_->stop_parsing();
  origin.stop_parsing();
  WebSocketRedactor frames(redactor_);
  WebSocketRedactor* const redactor = is_blanked() ? &frames : nullptr;
  co_await tunnel(*client_, origin, *audit_, redactor);
}

std::string Response::head_text(int status, http::Fields fields) {
  const std::string text =
      http::format_head(http::status_line(status), http::capitalized(std::move(fields)));
  return std::string(redactor_.pass(text, true));
}

Task<> Response::relay_body(net::HttpStream& origin, const http::Head& head) {
  if (head.list("transfer-encoding").size() > 1) {
    throw Error(Code::kInternal, "the origin's answer has a transfer coding other than chunked");
  }

  const bool has_body = !origin.message_ended();
  http::Fields fields = head.end_to_end_fields();
  std::optional<Inflater> inflater;
  if (has_body && is_blanked() && is_compressed(head)) {
    inflater.emplace();
    http::drop_field(fields, "content-encoding");
    http::drop_field(fields, "content-length");
  }

  keeps_origin_ = head.keep_alive;
  keeps_client_ = request_->keep_alive && !request_->is_http_1_0 && client_->message_ended();
  chunked_ = has_body && (inflater || !head.content_length) && !request_->is_http_1_0;
  if (chunked_) {
    fields.emplace_back("Transfer-Encoding", "chunked");
  }
  if (!keeps_client_) {
    fields.emplace_back("Connection", "close");
  }
  unsent_ = head_text(head.status, std::move(fields));

  for (std::string_view piece = origin.body_at_hand();; piece = co_await origin.read_body()) {
    audit_->bytes_received += std::ssize(piece);
    for (std::string_view plain; inflater && !(plain = inflater->take(piece)).empty();) {
      co_await send(plain, false);
      co_await yield();
    }

    const bool last = origin.message_ended();
    if (last && inflater && !inflater->has_ended()) {
      throw Error(Code::kInternal, "the origin's compressed answer was cut short");
    }
    co_await send(piece, last);
    if (last) {
      co_return;
    }
  }
}

Task<> Response::send(std::string_view piece, bool last) {
  piece = redactor_.pass(piece, last);
  std::string after;
  if (chunked_ && !piece.empty()) {
    unsent_ += http::chunk_header(piece.size());
    after = "\r\n";
  }
  if (chunked_ && last) {
    after += http::format_chunk("");
  }

  begun_ = true;
  co_await send_to_client(*client_, unsent_, piece, after);
  unsent_.clear();
}

// Of a refused CONNECT, many clients show only the first line.
std::string http_refusal(const Error& error) {
  const std::string text = printable(error.what());
  return http::format_head(concat("HTTP/1.1 ", status_for(error.code()), " ", text),
                           {{"Content-Type", "text/plain; charset=utf-8"}, {"Connection", "close"}},
                           text.size() + 1) +
         text + "\n";
}

}  // namespace cloche::egress
