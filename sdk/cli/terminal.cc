#include "sdk/cli/terminal.h"

#include <poll.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>

#include "cloche/environment.h"
#include "cloche/signals.h"
#include "sdk/cli/commands.h"
#include "sdk/cli/escape.h"
#include "sdk/cli/link.h"
#include "sdk/cli/streams.h"
#include "sdk/cpp/interruption.h"

namespace cloche::cli {
namespace {

using Kind = http::WebSocket::Kind;

// Types that any image with terminfo knows. Newer terminals name their own, and act as xterm.
constexpr auto kCommonTypes = std::to_array<std::string_view>(
    {"dumb", "linux", "screen", "screen-256color", "tmux", "tmux-256color", "vt100", "xterm"});

api::TerminalSize own_size() {
  const api::TerminalSpec usual;
  winsize size{};
  ::ioctl(STDIN_FILENO, TIOCGWINSZ, &size);
  return {.rows = size.ws_row == 0 ? usual.rows : size.ws_row,
          .columns = size.ws_col == 0 ? usual.columns : size.ws_col};
}

class RawMode {
 public:
  RawMode() {
    check(::tcgetattr(STDIN_FILENO, &saved_), "read the terminal's settings");
    termios raw = saved_;
    ::cfmakeraw(&raw);
    check(::tcsetattr(STDIN_FILENO, TCSADRAIN, &raw), "put the terminal in raw mode");
  }

  RawMode(const RawMode&) = delete;
  RawMode& operator=(const RawMode&) = delete;
  ~RawMode() { ::tcsetattr(STDIN_FILENO, TCSADRAIN, &saved_); }

 private:
  termios saved_{};
};

class Relay {
 public:
  explicit Relay(Upgraded connection) : link_(std::move(connection)) { send_size(); }

  Relay(const Relay&) = delete;
  Relay& operator=(const Relay&) = delete;

  // What we say next must not follow the sandbox's prompt on its line.
  ~Relay() {
    if (!ended_) {
      std::fputs("\n", stderr);
    }
  }

  // Nothing if the user has left first.
  std::optional<api::Process> run() {
    const DeferredInterruption interruption;
    const RawMode raw;
    for (show(); !ended_ && !left_; show()) {
      std::array<pollfd, 4> events{{
          link_.interest(),
          {.fd = link_.has_room() ? STDIN_FILENO : -1, .events = POLLIN},
          {.fd = resizes_.get(), .events = POLLIN},
          {.fd = interruption.fd(), .events = POLLIN},
      }};
      ::poll(events.data(), events.size(), -1);

      left_ = events[3].revents != 0;
      if (events[2].revents != 0 && take_signal(resizes_.get()) != 0) {
        send_size();
      }
      if (events[1].revents != 0) {
        type();
      }
      link_.exchange(events[0]);
    }
    return ended_;
  }

 private:
  void send_size() { link_.send(Kind::kText, encode(own_size())); }

  void type() {
    const ssize_t size = ::read(STDIN_FILENO, buffer_.data(), buffer_.size());
    if (size > 0) {
      link_.send(Kind::kBinary, escape_.filter({buffer_.data(), static_cast<std::size_t>(size)}));
    }
    left_ |= escape_.asks_to_leave() || size == 0 || (size < 0 && errno != EAGAIN);
  }

  void show() {
    while (const auto message = link_.next()) {
      if (message->kind == Kind::kBinary) {
        write_output(message->bytes);
      } else if (auto event = Client::read_event<api::ProcessEvent>(message->bytes);
                 event.process) {
        ended_ = std::move(event.process);
      }
    }
  }

  Link link_;
  Fd resizes_ = watch_signals({SIGWINCH});
  std::string buffer_ = std::string(kChunkSize, '\0');
  Escape escape_;
  std::optional<api::Process> ended_;
  bool left_ = false;
};

}  // namespace

bool has_terminal() {
  return ::isatty(own_input()) == 1;
}

api::Process open_terminal(Client& client, const std::string& id, const ProgramFlags& program,
                           const std::vector<std::string>& words) {
  auto spec = program.as<api::TerminalSpec>();
  spec.argv = words;
  spec.rows = own_size().rows;
  spec.columns = own_size().columns;
  if (const std::string type = variable("TERM").value_or("");
      has_terminal() && std::ranges::count(kCommonTypes, type) > 0) {
    spec.env.try_emplace("TERM", type);
  }
  return client.call(id, routes::kOpenTerminal, spec);
}

int join_terminal(Client& client, const std::string& id, const api::Attachment& attachment) {
  return while_output_is_read([&] {
    const std::optional<api::Process> ended =
        Relay(client.upgrade(id, routes::kJoinTerminal, attachment, Protocol::kWebSocket)).run();
    if (!ended) {
      complain(attachment.hang_up_on_close ? "disconnected" : "detached; the terminal goes on");
      return attachment.hang_up_on_close ? 128 + SIGHUP : 0;
    }
    return exit_code_for(ended->outcome.value_or(api::Outcome::kExited),
                         ended->exit_code.value_or(0));
  });
}

}  // namespace cloche::cli
