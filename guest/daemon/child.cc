#include "guest/daemon/child.h"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "guest/daemon/offspring.h"

namespace cloche::guest {
namespace {

// More than a terminal can hold.
constexpr int kTerminalCapacity = 128 << 10;

std::int64_t count_oom_kills(const Guest& guest) {
  std::array<char, 256> buffer{};
  const ssize_t size = ::pread(guest.oom_counter.get(), buffer.data(), buffer.size(), 0);
  const auto words =
      split({buffer.data(), static_cast<std::size_t>(std::max<ssize_t>(size, 0))}, " \n");
  const auto name = std::ranges::find(words, "oom_kill");
  return words.end() - name > 1 ? parse_integer(name[1]).value_or(0) : 0;
}

}  // namespace

std::string_view read_pipe(Fd& pipe) {
  static std::array<char, kChunkSize> buffer;
  const ssize_t size = pipe ? ::read(pipe.get(), buffer.data(), buffer.size()) : 0;

  // A terminal ends with EIO.
  if (size == 0 || (size < 0 && errno == EIO)) {
    pipe.close();
  }
  return {buffer.data(), static_cast<std::size_t>(std::max<ssize_t>(size, 0))};
}

void drain_pipe(Fd& pipe, const std::function<void(std::string_view)>& take) {
  std::optional<std::ptrdiff_t> left;
  for (std::string_view bytes; left.value_or(1) > 0 && !(bytes = read_pipe(pipe)).empty();) {
    take(bytes);
    if (!left) {
      const int capacity = ::fcntl(pipe.get(), F_GETPIPE_SZ);
      left = capacity > 0 ? capacity : kTerminalCapacity;
    }
    *left -= std::ssize(bytes);
  }
}

Reaped reap_children(pid_t wanted) {
  Reaped reaped;
  int status = 0;
  pid_t pid = 0;
  while ((pid = ::waitpid(-1, &status, WNOHANG | __WALL)) > 0) {
    if (pid == wanted) {
      reaped.status = status;
    }
  }
  reaped.others_remain = pid == 0 || has_strays();
  return reaped;
}

Stopwatch::Stopwatch(const Guest& guest)
    : guest_(&guest), earlier_oom_kills_(count_oom_kills(guest)) {}

wire::Exit Stopwatch::stop(std::optional<int> status) const {
  wire::Exit exit;
  exit.set_duration_us(
      std::chrono::duration_cast<std::chrono::microseconds>(Clock::now() - start_).count());
  if (!status) {
    exit.set_outcome(wire::Exit::TIMED_OUT);
    return exit;
  }

  const bool signaled = WIFSIGNALED(*status);
  exit.set_outcome(signaled ? wire::Exit::SIGNALED : wire::Exit::EXITED);
  exit.set_code(signaled ? WTERMSIG(*status) : WEXITSTATUS(*status));

  // A shell passes on the death of its child as 128+N.
  if (exit.code() == (signaled ? SIGKILL : 128 + SIGKILL) &&
      count_oom_kills(*guest_) > earlier_oom_kills_) {
    exit.set_outcome(wire::Exit::OUT_OF_MEMORY);
  }
  return exit;
}

}  // namespace cloche::guest
