#include "sdk/cpp/connection.h"

#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>

#include "libs/http/tcp.h"
#include "sdk/cpp/node_url.h"
#include "sdk/cpp/tls.h"

namespace cloche {
namespace {

constexpr int kFirstRefusal = 300;
constexpr auto kConnectTimeout = std::chrono::seconds(10);

[[noreturn]] void throw_refusal(int status, std::string_view body) {
  api::Failure failure;
  try {
    failure = decode<api::ErrorBody>(body).error;
  } catch (const Error&) {
    failure.code = name_of(Code::kInternal);
    failure.message =
        concat("the server answered ", status, " with ", quote(body), "; is it a Cloche node?");
  }
  throw NodeError(failure);
}

// Between requests, anything to read means that the node has hung up.
bool has_hung_up(const Fd& socket) {
  pollfd state{.fd = socket.get(), .events = POLLIN};
  return ::poll(&state, 1, 0) != 0;
}

}  // namespace

void ClientConnection::prepare(const Patience& patience) {
  patience_ = &patience;
  progress_ = Progress::kUnsent;
  retry_after_.reset();
}

std::string ClientConnection::request(std::string_view method, std::string_view target,
                                      std::string_view body, http::Fields fields) {
  fields.emplace_back("Content-Type", "application/json");
  begin(method, target, body.size(), std::move(fields));
  unsent_ += body;
  await_acceptance();
  return read_body();
}

std::string ClientConnection::upload(std::string_view method, std::string_view target,
                                     const Producer& produce, Replay replay) {
  begin(method, target, std::nullopt, {{"Content-Type", "application/octet-stream"}});
  progress_ = replay == Replay::kPossible ? Progress::kSent : Progress::kStreaming;
  is_uploading_ = true;
  produce([this](std::string_view bytes) {
    for (std::size_t start = 0; start < bytes.size(); start += kBulkChunkSize) {
      send_chunk(bytes.substr(start, kBulkChunkSize));
    }
  });
  is_uploading_ = false;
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
  } else {
    progress_ = Progress::kStreaming;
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
  patience_->wait({}, Patience::Seconds::zero());
  if (!std::exchange(reusable_, false) || has_hung_up(socket_)) {
    connect();
  }

  const NodeUrl url = parse_node_url(address_.url);
  fields.emplace_back("Host", url.tcp ? http::to_string(*url.tcp) : "cloche");
  fields.emplace_back("Authorization", "Bearer " + address_.token);

  for (const auto& [name, value] : fields) {
    if (value != printable(value)) {
      throw Error(Code::kInvalidArgument, concat("the ", name, " header has a control character"));
    }
  }

  unsent_ = http::format_head(concat(method, " ", target, " HTTP/1.1"), fields, length);
  progress_ = Progress::kSent;
  input_ = -1;
  parser_.begin_message();
}

void ClientConnection::connect() {
  const NodeUrl url = parse_node_url(address_.url);
  const auto await_writable = [this](int socket) {
    pollfd state{.fd = socket, .events = POLLOUT};
    return patience_->wait({&state, 1}, kConnectTimeout);
  };

  try {
    socket_ = url.tcp ? http::connect_tcp(*url.tcp, await_writable) : connect_unix(url.path);
  } catch (const Error& error) {
    if (error.code() == Code::kCancelled || error.code() == Code::kTimeout) {
      throw;
    }
    throw Error(
        Code::kUnreachable,
        concat(
            error.what(),
            "; start a node with `cloche serve`, or point CLOCHE_URL or CLOCHE_DATA_DIR at one"));
  }
  if (url.tcp && url.is_secure) {
    progress_ = Progress::kStreaming;  // A handshake that fails would do so again.
    socket_ = secure(std::move(socket_), url.tcp->host, address_.ca_file, *patience_);
  }
  parser_ = http::Parser(http::Direction::kResponses);
}

// Only what the socket does not take at once is copied.
void ClientConnection::send_chunk(std::string_view bytes) {
  unsent_ += http::chunk_header(bytes.size());
  Parts parts{unsent_, bytes, "\r\n"};
  write_parts(socket_.get(), parts);
  unsent_ = concat(parts[0], parts[1], parts[2]);

  do {
    transfer(unsent_.empty() ? Patience::Seconds::zero() : Patience::Seconds::max());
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
    if (const auto delay = parse_integer(head->field("retry-after").value_or(""))) {
      retry_after_ = std::chrono::seconds(*delay);
    }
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
      reusable_ = parser_.head()->keep_alive && input_ < 0 && !is_uploading_ && unsent_.empty();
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

void ClientConnection::consume_body(const Consumer& consume) {
  await_acceptance();
  progress_ = Progress::kStreaming;
  consume([this] { return next_piece(); });
}

// Waits until something can move, and moves it.
void ClientConnection::transfer(Patience::Seconds longest) {
  std::array<pollfd, 2> events{{
      {.fd = socket_.get(), .events = static_cast<short>(POLLIN | (unsent_.empty() ? 0 : POLLOUT))},
      {.fd = unsent_.empty() ? input_ : -1, .events = POLLIN},
  }};
  patience_->wait(events, longest);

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
    throw Error(Code::kUnreachable, concat("the node at ", address_.url,
                                           " closed the connection before it had answered"));
  }
}

}  // namespace cloche
