#include "libs/http/websocket.h"

#include <wslay/wslay.h>

#include "cloche/error.h"
#include "cloche/random.h"
#include "libs/crypto/crypto.h"

namespace cloche::http {
namespace {

constexpr std::string_view kHandshakeSuffix = "258EAFA5-E914-47DA-95CA-C5AB0DC85B11";
constexpr std::size_t kMaxCloseReason = 123;

const std::uint8_t* as_bytes(std::string_view text) {
  return reinterpret_cast<const std::uint8_t*>(text.data());
}

}  // namespace

struct WebSocket::Callbacks {
  static ssize_t read(wslay_event_context* context, std::uint8_t* buffer, std::size_t size,
                      int /*flags*/, void* self) noexcept {
    std::string_view& input = static_cast<WebSocket*>(self)->input_;
    if (input.empty()) {
      ::wslay_event_set_error(context, WSLAY_ERR_WOULDBLOCK);
      return -1;
    }
    size = input.copy(reinterpret_cast<char*>(buffer), size);
    input.remove_prefix(size);
    return static_cast<ssize_t>(size);
  }

  static ssize_t write(wslay_event_context* /*context*/, const std::uint8_t* data, std::size_t size,
                       int /*flags*/, void* self) noexcept {
    static_cast<WebSocket*>(self)->output_.append(reinterpret_cast<const char*>(data), size);
    return static_cast<ssize_t>(size);
  }

  static int make_mask(wslay_event_context* /*context*/, std::uint8_t* mask, std::size_t size,
                       void* /*self*/) noexcept {
    random_bytes(size).copy(reinterpret_cast<char*>(mask), size);
    return 0;
  }

  static void on_message(wslay_event_context* /*context*/,
                         const wslay_event_on_msg_recv_arg* message, void* self) noexcept {
    if (message->opcode == WSLAY_TEXT_FRAME || message->opcode == WSLAY_BINARY_FRAME) {
      static_cast<WebSocket*>(self)->messages_.push_back(
          {.kind = static_cast<Kind>(message->opcode),
           .bytes = {message->msg, message->msg + message->msg_length}});
    } else if (message->opcode == WSLAY_CONNECTION_CLOSE &&
               message->status_code > WSLAY_CODE_NORMAL_CLOSURE) {
      static_cast<WebSocket*>(self)->failure_.emplace(message->msg + sizeof message->status_code,
                                                      message->msg + message->msg_length);
    }
  }
};

std::string websocket_accept(std::string_view key) {
  return to_base64(from_hex(sha1(concat(key, kHandshakeSuffix))));
}

WebSocket::WebSocket(Role role) : context_(nullptr, ::wslay_event_context_free) {
  const wslay_event_callbacks callbacks{.recv_callback = Callbacks::read,
                                        .send_callback = Callbacks::write,
                                        .genmask_callback = Callbacks::make_mask,
                                        .on_msg_recv_callback = Callbacks::on_message};
  const auto init =
      role == Role::kServer ? ::wslay_event_context_server_init : ::wslay_event_context_client_init;

  wslay_event_context* context = nullptr;
  if (init(&context, &callbacks, this) != 0) {
    throw std::bad_alloc();
  }
  context_.reset(context);
  ::wslay_event_config_set_max_recv_msg_length(context, kMaxWebSocketMessage);
}

void WebSocket::feed(std::string_view bytes) {
  input_ = bytes;
  while (!input_.empty() && !is_closed()) {
    if (::wslay_event_recv(context_.get()) != 0) {
      ::wslay_event_shutdown_read(context_.get());
    }
  }
  input_ = {};
  ::wslay_event_send(context_.get());
}

std::optional<WebSocket::Message> WebSocket::next() {
  if (messages_.empty()) {
    return std::nullopt;
  }
  Message message = std::move(messages_.front());
  messages_.pop_front();
  return message;
}

bool WebSocket::is_closed() const {
  return ::wslay_event_want_read(context_.get()) == 0;
}

void WebSocket::send(Kind kind, std::string_view bytes) {
  const wslay_event_msg message{.opcode = static_cast<std::uint8_t>(kind),
                                .msg = as_bytes(bytes),
                                .msg_length = bytes.size()};
  ::wslay_event_queue_msg(context_.get(), &message);
  ::wslay_event_send(context_.get());
}

void WebSocket::close(std::optional<std::string_view> failure) {
  // It must be UTF-8, and one that was cut anywhere need not be.
  std::string reason(failure.value_or("").substr(0, kMaxCloseReason));
  for (char& letter : reason) {
    letter = static_cast<unsigned char>(letter) < 0x80 ? letter : '?';
  }

  ::wslay_event_queue_close(context_.get(),
                            failure ? WSLAY_CODE_INTERNAL_SERVER_ERROR : WSLAY_CODE_NORMAL_CLOSURE,
                            as_bytes(reason), reason.size());
  ::wslay_event_send(context_.get());
}

}  // namespace cloche::http
