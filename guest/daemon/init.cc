#include "guest/daemon/init.h"

#include <poll.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>

#include "cloche/error.h"
#include "cloche/signals.h"
#include "cloche/sockets.h"
#include "guest/daemon/board.h"
#include "guest/daemon/worker.h"
#include "libs/mux/multiplexer.h"

namespace cloche::guest {
namespace {

// With two, one operation at a time never waits for a fork or competes with one.
constexpr int kFirstWorkers = 2;

// When fork fails, nothing tells us that it would work again.
constexpr int kForkRetryMs = 50;

Board& make_board() {
  void* memory =
      ::mmap(nullptr, sizeof(Board), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  check(memory == MAP_FAILED ? -1 : 0, "share memory with the workers");
  return *new (memory) Board;
}

class Init {
 public:
  explicit Init(Guest& guest) : guest_(&guest) {
    if (guest.serial_port || guest.link_listener) {
      std::tie(dispatch_, guest.arrivals) = make_socket_pair();
      serial_.emplace(Fd(), [this] { return open_stream(); });
    }
    if (serial_ && guest.serial_port) {
      serial_->relink(std::move(guest.serial_port), std::move(guest.serial_output));
    }
  }

  [[noreturn]] void run() {
    for (int count = 0; count < kFirstWorkers; ++count) {
      hire();
    }

    while (true) {
      const bool staffed = board_->idle_workers() > 0 || hire();
      std::array<pollfd, 5> events{{
          {.fd = child_signals_.get(), .events = POLLIN},
          {.fd = bell_.get(), .events = POLLIN},
          {.fd = serial_ ? serial_->fd() : -1, .events = POLLIN},
          {.fd = guest_->resolver.get(), .events = POLLIN},
          {.fd = guest_->link_listener.get(), .events = POLLIN},
      }};
      const int patience = staffed ? -1 : kForkRetryMs;
      ::poll(events.data(), events.size(), serial_busy_ ? 0 : patience);

      if (events[0].revents != 0) {
        reap();
      }
      if (eventfd_t rings = 0; events[1].revents != 0) {
        ::eventfd_read(bell_.get(), &rings);
      }
      if (events[3].revents != 0) {
        serve_query(guest_->resolver.get(), board_->names);
      }
      if (serial_ && (events[2].revents != 0 || events[4].revents != 0 || serial_busy_)) {
        serve_link(*serial_, events[4].revents != 0);
      }
    }
  }

 private:
  [[nodiscard]] Fd open_stream() const {
    auto [ours, theirs] = make_socket_pair();
    send_with_fd(dispatch_.get(), "!", theirs.get());
    return std::move(ours);
  }

  // A VM waits for its next host. A container's link cannot be made again.
  void serve_link(mux::Multiplexer& link, bool has_caller) {
    if (Fd connection = has_caller ? accept_connection(guest_->link_listener.get()) : Fd()) {
      link.relink(std::move(connection));
    }
    serial_busy_ = link.step() == mux::Activity::kBusy;
    if (link.has_hung_up() && !guest_->own_kernel) {
      ::_exit(0);
    }
  }

  bool hire() {
    auto* seat = std::ranges::find_if(board_->seats, [](const auto& one) { return !one.taken; });
    if (seat == board_->seats.end()) {
      return false;
    }

    seat->taken = seat->idle = true;
    const pid_t pid = ::fork();
    if (pid == 0) {
      serial_.reset();  // A stream ends only when its last descriptor closes.

      // Under gVisor, a signalfd tells only of the process that made it.
      if (guest_->under_gvisor) {
        child_signals_ = watch_signals({SIGCHLD});
      }
      run_worker({.guest = guest_,
                  .board = board_,
                  .seat = seat,
                  .bell = bell_.get(),
                  .child_signals = child_signals_.get()});
    }

    seat->pid = pid;
    if (pid < 0) {
      seat->taken = seat->idle = false;
    }
    return pid > 0;
  }

  void reap() {
    take_signal(child_signals_.get());

    int status = 0;
    for (pid_t pid = 0; (pid = ::waitpid(-1, &status, WNOHANG | WUNTRACED)) > 0;) {
      auto* seat = std::ranges::find(board_->seats, pid, &Board::Seat::pid);
      if (seat == board_->seats.end()) {
        continue;
      }
      if (WIFSTOPPED(status)) {
        ::kill(pid, SIGCONT);
      } else {
        seat->pid = 0;
        seat->taken = seat->idle = false;
      }
    }
  }

  Guest* guest_;
  Board* board_ = &make_board();
  Fd child_signals_ = watch_signals({SIGCHLD});
  Fd bell_{check(::eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK), "make an eventfd")};
  Fd dispatch_;
  std::optional<mux::Multiplexer> serial_;
  bool serial_busy_ = false;
};

}  // namespace

void run_init(Guest& guest) {
  block_all_signals();  // For the workers, whom a workload can signal.
  Init(guest).run();
}

}  // namespace cloche::guest
