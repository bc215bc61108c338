#include "sdk/cli/mcp_relay.h"

#include <poll.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>
#include <list>
#include <thread>

#include "api/mcp_stream.h"
#include "cloche/signals.h"

namespace cloche::cli {
namespace {

using api::mcp_stream::kErrandMark;

// Stdin is not read while this much waits to be sent.
constexpr std::size_t kMaxUnrelayed = std::size_t{1} << 20;

class McpRelay {
 public:
  McpRelay(Upgraded stream, const Errands& errands)
      : socket_(std::move(stream.socket)), errands_(&errands), received_(std::move(stream.early)) {}

  void run() {
    for (bool open = true; open;) {
      if (!deliver()) {
        return;
      }
      send_some();

      std::array<pollfd, 3> events{{
          {.fd = socket_.get(),
           .events = static_cast<short>(POLLIN | (unsent_.empty() ? 0 : POLLOUT))},
          {.fd = input_open_ && unsent_.size() < kMaxUnrelayed ? STDIN_FILENO : -1,
           .events = POLLIN},
          {.fd = bell_.get(), .events = POLLIN},
      }};
      ::poll(events.data(), events.size(), -1);

      if (events[1].revents != 0) {
        read_input();
      }
      if (eventfd_t rings = 0; events[2].revents != 0) {
        ::eventfd_read(bell_.get(), &rings);
      }
      queue_reports();
      open = (events[0].revents & ~POLLOUT) == 0 || receive();
    }

    if (input_open_) {
      throw Error(Code::kInternal, "the node has ended the connection");
    }
  }

 private:
  struct Running {
    std::atomic<bool> done = false;
    api::ErrandReport report;
    std::jthread thread;
  };

  // A space, which JSON ignores, keeps a client's line from passing as a report.
  void read_input() {
    std::string_view piece(buffer_.data(), read_blocking(STDIN_FILENO, buffer_));
    if (piece.empty()) {
      input_open_ = false;
      piece = in_mid_line_ ? "\n" : "";
    }

    while (!piece.empty()) {
      const std::string_view part =
          piece.substr(0, std::min(piece.find('\n'), piece.size() - 1) + 1);
      const bool has_mark = !in_mid_line_ && part.starts_with(api::mcp_stream::kErrandMark);
      unsent_.append(has_mark ? " " : "").append(part);
      in_mid_line_ = !part.ends_with('\n');
      piece.remove_prefix(part.size());
    }
    if (!input_open_) {
      unsent_ += concat(api::mcp_stream::kEndOfInput, "\n");
    }
  }

  void queue_reports() {
    running_.remove_if([this](const Running& errand) {
      const bool reports = errand.done && !in_mid_line_;
      if (reports) {
        unsent_ += concat(kErrandMark, encode(errand.report), "\n");
      }
      return reports;
    });
  }

  void send_some() {
    if (!unsent_.empty()) {
      const ssize_t size = ::send(socket_.get(), unsent_.data(), unsent_.size(), MSG_NOSIGNAL);
      unsent_.erase(0, std::max<ssize_t>(size, 0));
    }
  }

  // False at the end of the stream.
  bool receive() {
    const ssize_t size = ::read(socket_.get(), buffer_.data(), buffer_.size());
    received_.append(buffer_.data(), std::max<ssize_t>(size, 0));
    return size > 0 || (size < 0 && errno == EAGAIN);
  }

  // False if stdout has no reader.
  bool deliver() {
    for (std::size_t end = 0; (end = received_.find('\n', searched_)) != std::string::npos;) {
      const std::string_view line = std::string_view(received_).substr(0, end + 1);
      if (line.starts_with(kErrandMark)) {
        start(decode<api::Errand>(line.substr(1)));
      } else if (!print(line)) {
        return false;
      }
      received_.erase(0, line.size());
      searched_ = 0;
    }
    searched_ = received_.size();
    return true;
  }

  static bool print(std::string_view line) {
    try {
      write_blocking(STDOUT_FILENO, line);
      return true;
    } catch (const Error& error) {
      if (error.os_error() != EPIPE) {
        throw;
      }
      return false;
    }
  }

  void start(api::Errand errand) {
    Running& running = running_.emplace_back();
    running.thread = std::jthread([this, &running, errand = std::move(errand)] {
      block_all_signals();
      running.report = errands_->run(errand);
      running.done = true;
      ::eventfd_write(bell_.get(), 1);
    });
  }

  Fd bell_{check(::eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK), "make an eventfd")};
  std::list<Running> running_;  // Joined after the socket has closed, which ends their sandboxes.
  Fd socket_;
  const Errands* errands_;

  std::string buffer_ = std::string(kChunkSize, '\0');
  std::string unsent_;
  std::string received_;
  std::size_t searched_ = 0;  // How much of `received_` has no line break.
  bool input_open_ = true;
  bool in_mid_line_ = false;
};

}  // namespace

void relay_mcp(Upgraded stream, const Errands& errands) {
  std::signal(SIGPIPE, SIG_IGN);
  McpRelay(std::move(stream), errands).run();
}

}  // namespace cloche::cli
