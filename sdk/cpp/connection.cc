#include "sdk/cpp/connection.h"

#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>

#include "libs/http/tcp.h"
#include "sdk/cpp/node_url.h"

namespace cloche {
namespace {

constexpr int kFirstRefusal = 300;

[[noreturn]] void throw_refusal(int status, std::string_view body) {
  api::Failure failure;
  try {
    failure = decode<api::ErrorBody>(body).error;
  } catch (const Error&) {
    failure.message =
        concat("the server answered ", status, " with ", quote(body), "; is it a Cloche node?");
  }
  throw Error(code_named(failure.code), failure.message);
}

// Between requests, anything to read means that the node has hung up.
bool has_hung_up(const Fd& socket) {
  pollfd state{.fd = socket.get(), .events = POLLIN};
  return ::poll(&state, 1, 0) != 0;
}

}  // namespace

std::string ClientConnection::request(std::string_view method, std::string_view target,
                                      std::string_view body) {
  begin(method, target, body.size(), {{"Content-Type", "application/json"}});
  unsent_ += body;
  await_acceptance();
  return read_body();
}

std::string ClientConnection::upload(std::string_view method, std::string_view target,
                                     const Producer& produce) {
  begin(method, target, std::nullopt, {{"Content-Type", "application/octet-stream"}});
  try {
    produce([this](std::string_view bytes) { send_chunk(bytes); });
  } catch (...) {
    socket_.close();
    throw;
  }
  unsent_ += http::format_chunk("");
  await_acceptance();
  return read_body();
}

void ClientConnection::download(std::string_view target, const Consumer& consume) {
  begin("GET", target, 0);
  consume_body(consume);
}

void ClientConnection::converse(std::string_view target, std::string_view opening, int input,
                                const Consumer& consume) {
  begin("POST", target, std::nullopt, {{"Content-Type", "application/octet-stream"}});
  unsent_ += http::format_chunk(opening);
  if (input < 0) {
    unsent_ += http::format_chunk("");
  }
  input_ = input;
  consume_body(consume);
}

Upgraded ClientConnection::upgrade(std::string_view target, http::Fields fields) {
  fields.emplace_back("Connection", "Upgrade");
  begin("GET", target, 0, std::move(fields));
  if (await_acceptance().status != http::kSwitchingProtocols) {
    throw Error(Code::kInternal, "the node did not switch protocols; is a proxy in between?");
  }
  return {.socket = std::move(socket_), .early = parser_.take_unread()};
}

void ClientConnection::begin(std::string_view method, std::string_view target,
                             std::optional<std::size_t> length, http::Fields fields) {
  if (!std::exchange(reusable_, false) || has_hung_up(socket_)) {
    connect();
  }

  const NodeUrl url = parse_node_url(address_.url);
  fields.emplace_back("Host", url.tcp ? http::to_string(*url.tcp) : "cloche");
  fields.emplace_back("Authorization", "Bearer " + address_.token);

  unsent_ = http::format_head(concat(method, " ", target, " HTTP/1.1"), fields, length);
  input_ = -1;
  parser_.begin_message();
}

void ClientConnection::connect() {
  const NodeUrl url = parse_node_url(address_.url);
  try {
    socket_ = url.tcp ? http::connect_tcp(*url.tcp) : connect_unix(url.path);
  } catch (const Error& error) {
    throw Error(
        Code::kInternal,
        concat(
            error.what(),
            "; start a node with `cloche serve`, or point CLOCHE_URL or CLOCHE_DATA_DIR at one"));
  }
  parser_ = http::Parser(http::Direction::kResponses);
}

// Only what the socket does not take at once is copied.
void ClientConnection::send_chunk(std::string_view bytes) {
  if (bytes.empty()) {
    return;
  }

  unsent_ += http::chunk_header(bytes.size());
  Parts parts{unsent_, bytes, "\r\n"};
  write_parts(socket_.get(), parts);
  unsent_ = concat(parts[0], parts[1], parts[2]);

  do {
    transfer(unsent_.empty() ? 0 : -1);
    if (parser_.head() != nullptr) {
      await_acceptance();
      throw Error(Code::kInternal, "the node answered before the upload had ended");
    }
  } while (!unsent_.empty());
}

const http::Head& ClientConnection::await_acceptance() {
  send_some();
  const http::Head* head = nullptr;
  while ((head = parser_.head()) == nullptr) {
    transfer();
  }
  if (head->status >= kFirstRefusal) {
    throw_refusal(head->status, read_body());
  }
  return *head;
}

std::string_view ClientConnection::next_piece() {
  while (true) {
    if (const std::string_view piece = parser_.body(); !piece.empty()) {
      return piece;
    }
    if (parser_.message_ended()) {
      reusable_ = parser_.head()->keep_alive && input_ < 0 && unsent_.empty();
      return {};
    }
    transfer();
  }
}

std::string ClientConnection::read_body() {
  std::string body;
  for (std::string_view piece; !(piece = next_piece()).empty();) {
    body += piece;
  }
  return body;
}

// Hanging up is what tells the node to stop.
void ClientConnection::consume_body(const Consumer& consume) {
  try {
    await_acceptance();
    consume([this] { return next_piece(); });
  } catch (...) {
    reusable_ = false;
    socket_.close();
    throw;
  }
  if (!reusable_) {
    socket_.close();
  }
}

// Waits until something can move, and moves it.
void ClientConnection::transfer(int patience_ms) {
  std::array<pollfd, 3> events{{
      {.fd = socket_.get(), .events = static_cast<short>(POLLIN | (unsent_.empty() ? 0 : POLLOUT))},
      {.fd = unsent_.empty() ? input_ : -1, .events = POLLIN},
      {.fd = cancel_, .events = POLLIN},
  }};
  ::poll(events.data(), events.size(), patience_ms);
  if (events[2].revents != 0) {
    throw Error(Code::kCancelled, "the call was cancelled");
  }

  if (events[1].revents != 0) {
    std::string chunk(kChunkSize, '\0');
    const ssize_t size = ::read(input_, chunk.data(), chunk.size());
    if (size >= 0 || errno != EAGAIN) {
      chunk.resize(check(size, "read the command's input"));
      unsent_ = http::format_chunk(chunk);
      input_ = size == 0 ? -1 : input_;
    }
  }
  send_some();
  if ((events[0].revents & ~POLLOUT) != 0) {
    receive_some();
  }
}

// If the node has stopped reading, its response says why.
void ClientConnection::send_some() {
  if (!unsent_.empty()) {
    const ssize_t size = ::send(socket_.get(), unsent_.data(), unsent_.size(), MSG_NOSIGNAL);
    unsent_.erase(0, std::max<ssize_t>(size, 0));
  }
}

void ClientConnection::receive_some() {
  const std::span<char> space = parser_.space();
  const ssize_t size = ::read(socket_.get(), space.data(), space.size());
  if (size > 0) {
    parser_.filled(size);
  } else if (size == 0 || errno != EAGAIN) {
    throw Error(Code::kInternal, concat("the node at ", address_.url,
                                        " closed the connection before it had answered"));
  }
}

}  // namespace cloche
