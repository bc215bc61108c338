#include "plugins/backends/container/keeper/engine_call.h"

#include <sys/socket.h>
#include <unistd.h>

#include "cloche/error.h"
#include "cloche/sockets.h"
#include "libs/http/parser.h"

namespace cloche::container {
namespace {

constexpr int kFirstFailure = 300;
constexpr std::size_t kMaxComplaint = 4000;

class Call {
 public:
  Call(const KeeperOrder& order, std::string_view verb, std::string_view target,
       std::string_view body, http::Fields fields)
      : socket_(connect_unix(order.socket)) {
    const timeval patience{.tv_sec = static_cast<time_t>(order.patience_seconds)};
    set_blocking(socket_.get(), true);
    ::setsockopt(socket_.get(), SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);

    fields.insert(fields.end(), {{"Host", "localhost"}, {"Content-Type", "application/json"}});
    const std::string line = concat(verb, " ", target, " HTTP/1.1");
    write_blocking(socket_.get(), concat(http::format_head(line, fields, body.size()), body));
  }

  void require_success() {
    parser_.begin_message();
    const http::Head* head = nullptr;
    while ((head = parser_.head()) == nullptr) {
      read_more();
    }
    if (head->status >= kFirstFailure) {
      throw Error(Code::kInternal, "the container engine says: " + printable(read_complaint()));
    }
  }

  Attachment take() {
    set_blocking(socket_.get(), false);
    return {.socket = std::move(socket_), .early = parser_.take_unread()};
  }

 private:
  void read_more() {
    const std::span<char> space = parser_.space();
    const ssize_t size = ::read(socket_.get(), space.data(), space.size());
    if (size <= 0) {
      throw Error(Code::kInternal, size < 0 && errno == EAGAIN
                                       ? "the container engine did not answer in time"
                                       : "the container engine hung up");
    }
    parser_.filled(size);
  }

  std::string read_complaint() {
    std::string body;
    while (!parser_.message_ended() && body.size() < kMaxComplaint) {
      const std::string_view piece = parser_.body();
      body += piece;
      if (piece.empty() && !parser_.message_ended()) {
        read_more();
      }
    }

    try {
      return decode<std::string>(decode<std::map<std::string, RawJson>>(body)["message"].text);
    } catch (const Error&) {
      return body;
    }
  }

  Fd socket_;
  http::Parser parser_{http::Direction::kResponses};
};

}  // namespace

void call_engine(const KeeperOrder& order, std::string_view verb, std::string_view target,
                 std::string_view body) {
  Call(order, verb, target, body, {}).require_success();
}

Attachment attach(const KeeperOrder& order) {
  Call call(order, "POST",
            concat("/containers/", order.name, "/attach?stream=1&stdin=1&stdout=1&stderr=1"), "",
            {{"Connection", "Upgrade"}, {"Upgrade", "tcp"}});
  call.require_success();
  return call.take();
}

}  // namespace cloche::container
