#include "guest/daemon/worker.h"

#include <poll.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "cloche/error.h"
#include "cloche/sockets.h"
#include "guest/daemon/exec.h"
#include "guest/daemon/hello.h"
#include "guest/daemon/host_stream.h"
#include "guest/daemon/transfer.h"

namespace cloche::guest {
namespace {

constexpr int kMaxIdleWorkers = 3;
constexpr int kProofWaitMs = 5000;

// The host is outside our PID namespace, and the serial multiplexer is PID 1.
bool comes_from_host(const Fd& socket) {
  ucred peer{};
  socklen_t size = sizeof peer;
  return ::getsockopt(socket.get(), SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 && peer.pid <= 1;
}

// Any process on the host can dial a guest's vsock port, so each side proves that it has the key.
bool exchange_proofs(const Fd& socket, const Board& board) {
  std::array<char, kVsockProofSize> proof{};
  pollfd arrival{.fd = socket.get(), .events = POLLIN};
  if (!board.has_vsock_key || ::poll(&arrival, 1, kProofWaitMs) != 1 ||
      ::read(socket.get(), proof.data(), proof.size()) != std::ssize(proof)) {
    return false;
  }

  unsigned difference = 0;
  for (std::size_t index = 0; index < proof.size(); ++index) {
    difference |= static_cast<unsigned char>(proof.at(index) ^ board.vsock_key.at(index));
  }
  return difference == 0 && ::write(socket.get(), &board.vsock_key[kVsockProofSize],
                                    kVsockProofSize) == std::ssize(proof);
}

class Worker {
 public:
  explicit Worker(const Post& post) : post_(post) {
    check(::prctl(PR_SET_CHILD_SUBREAPER, 1), "become a subreaper");
    for (const Fd* listener : {&post.guest->listener, &post.guest->vsock_listener}) {
      // Exclusive, so that a stream wakes one worker and not all.
      epoll_event event{.events = EPOLLIN | EPOLLEXCLUSIVE, .data = {.fd = listener->get()}};
      if (*listener) {
        check(::epoll_ctl(epoll_.get(), EPOLL_CTL_ADD, listener->get(), &event),
              "watch a listener");
      }
    }
  }

  void run() {
    do {
      post_.seat->idle = true;
      serve_one();
      if (background_) {
        leave_seat();
        background_->outlive();
        return;
      }
    } while (post_.board->idle_workers() < kMaxIdleWorkers);
  }

 private:
  void serve_one() {
    epoll_event event{};
    if (::epoll_wait(epoll_.get(), &event, 1, -1) != 1) {
      return;
    }
    Fd socket = accept_connection(event.data.fd);
    if (!socket) {
      return;
    }

    post_.seat->idle = false;
    if (post_.board->idle_workers() == 0) {
      ::eventfd_write(post_.bell, 1);
    }

    const bool by_vsock = event.data.fd == post_.guest->vsock_listener.get();
    if (by_vsock ? exchange_proofs(socket, *post_.board) : comes_from_host(socket)) {
      HostStream stream(std::move(socket));
      stream.answer(
          [this, &stream](const wire::Request& request) { return perform(request, stream); });
    }
  }

  wire::Reply perform(const wire::Request& request, HostStream& stream) {
    if (request.has_hello()) {
      return greet(request.hello(), *post_.guest, *post_.board);
    }
    if (!post_.board->greeted) {
      throw Error(Code::kConflict, "the guest has had no hello yet");
    }

    switch (request.operation_case()) {
      case wire::Request::kPing:
        return welcome();
      case wire::Request::kExec:
        return run_command(request.exec(), stream, *post_.guest, post_.child_signals, background_);
      case wire::Request::kReadFile:
        return send_file(request.read_file(), stream);
      case wire::Request::kWriteFile:
        return receive_file(request.write_file(), stream);
      default:
        throw Error(Code::kUnsupported, "this sandbox's daemon is too old for the operation");
    }
  }

  void leave_seat() {
    epoll_.close();
    post_.seat->taken = false;
    ::eventfd_write(post_.bell, 1);
  }

  Post post_;
  Fd epoll_{check(::epoll_create1(EPOLL_CLOEXEC), "make an epoll set")};
  std::optional<Background> background_;
};

}  // namespace

void run_worker(const Post& post) noexcept {
  try {
    Worker(post).run();
  } catch (const std::exception& error) {
    std::fprintf(stderr, "cloche-guest: %s\n", error.what());
  }
  ::_exit(0);
}

}  // namespace cloche::guest
