#include "sdk/cpp/connection.h"

#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>

#include "cloche/api/http.h"
#include "libs/http/tcp.h"
#include "sdk/cpp/node_url.h"

namespace cloche {
namespace {

constexpr std::size_t kInputChunk = std::size_t{64} << 10;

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
  begin(method, target, body.size());
  unsent_ += body;

  std::string reply;
  exchange(-1, [&reply](std::string_view piece) { reply += piece; });
  return reply;
}

void ClientConnection::converse(std::string_view target, std::string_view opening, int input,
                                const BodySink& sink) {
  begin("POST", target, std::nullopt);
  unsent_ += http::format_chunk(opening);
  if (input < 0) {
    unsent_ += http::format_chunk("");
  }
  exchange(input, sink);
}

void ClientConnection::begin(std::string_view method, std::string_view target,
                             std::optional<std::size_t> length) {
  if (!std::exchange(reusable_, false) || has_hung_up(socket_)) {
    connect();
  }

  http::Fields fields{{"Host", "cloche"}, {"Content-Type", "application/json"}};
  if (const NodeUrl url = parse_node_url(address_.url); url.tcp) {
    fields[0].second = http::to_string(*url.tcp);
  }
  fields.emplace_back("Authorization", "Bearer " + address_.token);

  unsent_ = http::format_head(concat(method, " ", target, " HTTP/1.1"), fields, length);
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

void ClientConnection::exchange(int input, const BodySink& sink) {
  send_some();
  const http::Head& head = await_head(input);
  const bool refused = head.status / 100 != 2;

  std::string refusal;
  while (!parser_.message_ended()) {
    if (const std::string_view piece = parser_.body(); !piece.empty()) {
      refused ? void(refusal += piece) : sink(piece);
    } else if (!parser_.message_ended()) {
      transfer(input);
    }
  }

  reusable_ = head.keep_alive && input < 0 && unsent_.empty();
  if (refused) {
    throw_refusal(head.status, refusal);
  }
}

const http::Head& ClientConnection::await_head(int& input) {
  while (true) {
    if (const http::Head* head = parser_.head()) {
      return *head;
    }
    transfer(input);
  }
}

// Waits until something can move, and moves it. Sets `input` to -1 at its end.
void ClientConnection::transfer(int& input) {
  std::array<pollfd, 2> events{{
      {.fd = socket_.get(), .events = static_cast<short>(POLLIN | (unsent_.empty() ? 0 : POLLOUT))},
      {.fd = unsent_.empty() ? input : -1, .events = POLLIN},
  }};
  ::poll(events.data(), events.size(), -1);

  if (events[1].revents != 0) {
    std::string chunk(kInputChunk, '\0');
    const ssize_t size = ::read(input, chunk.data(), chunk.size());
    if (size >= 0 || errno != EAGAIN) {
      chunk.resize(check(size, "read the command's input"));
      unsent_ = http::format_chunk(chunk);
      input = size == 0 ? -1 : input;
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
