#include "guest/daemon/worker.h"

#include <poll.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <unistd.h>

#include "cloche/error.h"
#include "cloche/sockets.h"
#include "guest/daemon/egress/outlet.h"
#include "guest/daemon/exec.h"
#include "guest/daemon/files/files.h"
#include "guest/daemon/hello.h"
#include "guest/daemon/jobs/jobs.h"
#include "guest/daemon/jobs/registry.h"
#include "guest/daemon/offspring.h"
#include "guest/daemon/port.h"
#include "guest/daemon/snapshots.h"
#include "guest/daemon/usage.h"

namespace cloche::guest {
namespace {

constexpr int kMaxIdleWorkers = 3;
constexpr int kProofWaitMs = 5000;

// The host is outside our PID namespace.
bool comes_from_host(const Fd& socket) {
  ucred peer{};
  socklen_t size = sizeof peer;
  return ::getsockopt(socket.get(), SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 && peer.pid == 0;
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
    claim_offspring();
    for (const Fd* listener :
         {&post.guest->listener, &post.guest->vsock_listener, &post.guest->arrivals}) {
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
      if (resident_) {
        leave_seat();
        resident_->run();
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
    const bool by_link = event.data.fd == post_.guest->arrivals.get();
    Fd socket = by_link ? receive_fd(event.data.fd) : accept_connection(event.data.fd);
    if (!socket) {
      return;
    }

    post_.seat->idle = false;
    if (post_.board->idle_workers() == 0) {
      ::eventfd_write(post_.bell, 1);
    }

    const bool by_vsock = event.data.fd == post_.guest->vsock_listener.get();
    if (by_link || (by_vsock ? exchange_proofs(socket, *post_.board) : comes_from_host(socket))) {
      HostStream stream(std::move(socket));
      answer(stream);
    }
  }

  void answer(HostStream& stream) {
    try {
      wire::Request request = stream.receive_request();
      if (!post_.board->greeted && !request.has_hello()) {
        throw Error(Code::kConflict, "the guest has had no hello yet");
      }

      if (post_.board->has_proxy) {
        add_egress_variables(request);
      }
      if (request.has_job()) {
        refer_to_job(request, stream);
      } else {
        stream.finish(perform(request, stream));
      }
    } catch (...) {
      stream.finish(failure_reply(Error::current()));
    }
  }

  wire::Reply perform(const wire::Request& request, HostStream& stream) {
    const Errand errand{.stream = stream,
                        .guest = *post_.guest,
                        .child_signals = post_.child_signals,
                        .resident = resident_};

    switch (request.operation_case()) {
      case wire::Request::kHello:
        return greet(request.hello(), *post_.guest, *post_.board);
      case wire::Request::kPing:
        return welcome();
      case wire::Request::kExec:
        return run_command(request.exec(), errand);
      case wire::Request::kStartJob:
        return request.start_job().kind() == wire::Job::SESSION
                   ? start_session(request.start_job(), errand)
                   : start_process(request.start_job(), errand);
      case wire::Request::kListJobs:
        return list_jobs();
      case wire::Request::kFile:
        return serve_file_request(request.file(), stream, *post_.guest);
      case wire::Request::kConnect:
        return relay_port(request.connect(), stream);
      case wire::Request::kAccept:
        return relay_outbound(stream, *post_.guest, post_.board->names);
      case wire::Request::kNameOf:
        return tell_name(request.name_of(), post_.board->names);
      case wire::Request::kGetUsage:
        return measure_usage(*post_.guest);
      case wire::Request::kPause:
        return pause(request.pause(), stream, *post_.guest, *post_.board);
      case wire::Request::kResume:
        return resume(request.resume(), *post_.guest, *post_.board);
      case wire::Request::kPack:
        return send_layer(request.pack(), stream, *post_.guest);
      case wire::Request::kUnpack:
        return receive_layer(request.unpack(), stream, *post_.guest);
      default:
        throw_too_old();
    }
  }

  void leave_seat() {
    epoll_.close();
    post_.seat->taken = false;
    ::eventfd_write(post_.bell, 1);
  }

  Post post_;
  Fd epoll_{check(::epoll_create1(EPOLL_CLOEXEC), "make an epoll set")};
  std::unique_ptr<Resident> resident_;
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
