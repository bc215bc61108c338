#include "cloche/fd.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>

#include "cloche/error.h"

namespace cloche {
namespace {

// Whether a failed call should be made again. An inherited descriptor may be non-blocking, and
// that is not ours to change, so wait for it.
bool should_retry(int fd, short events) {
  if (errno == EAGAIN) {
    pollfd waiting{.fd = fd, .events = events};
    ::poll(&waiting, 1, -1);
    return true;
  }
  return errno == EINTR;
}

}  // namespace

Fd& Fd::operator=(Fd&& other) noexcept {
  if (this != &other) {
    close();
    fd_ = other.release();
  }
  return *this;
}

void Fd::close() {
  if (fd_ >= 0) {
    ::close(release());
  }
}

Pipe make_pipe() {
  std::array<int, 2> ends{};
  check(::pipe2(ends.data(), O_CLOEXEC), "make a pipe");
  return {.reader = Fd(ends[0]), .writer = Fd(ends[1])};
}

std::pair<Fd, Fd> make_socket_pair() {
  std::array<int, 2> ends{};
  check(::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0, ends.data()),
        "make a socket pair");
  return {Fd(ends[0]), Fd(ends[1])};
}

Fd make_memory_file(const char* name, std::string_view content) {
  Fd file(check(::memfd_create(name, MFD_CLOEXEC), "make a file in memory"));
  write_blocking(file.get(), content);
  check(::lseek(file.get(), 0, SEEK_SET), "rewind a file");
  return file;
}

void open_standard_streams() {
  for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; ++fd) {
    if (::fcntl(fd, F_GETFD) < 0) {
      check(::open("/dev/null", O_RDWR), "open /dev/null");
    }
  }
}

void set_blocking(int fd, bool blocking) {
  int non_blocking = blocking ? 0 : 1;
  check(::ioctl(fd, FIONBIO, &non_blocking), "change a descriptor's mode");
}

std::size_t read_blocking(int fd, std::span<char> buffer) {
  while (true) {
    const ssize_t size = ::read(fd, buffer.data(), buffer.size());
    if (size >= 0 || !should_retry(fd, POLLIN)) {
      return check(size, "read");
    }
  }
}

std::string read_to_end(int fd) {
  std::string content;
  std::array<char, 4096> buffer{};
  while (const std::size_t size = read_blocking(fd, buffer)) {
    content.append(buffer.data(), size);

    // The rest of a long file comes in one read, and is not copied as the string grows.
    if (struct stat file{}; content.size() == buffer.size() && ::fstat(fd, &file) == 0 &&
                            std::cmp_greater(file.st_size, content.size())) {
      content.resize(file.st_size);
      content.resize(buffer.size() + read_blocking(fd, std::span(content).subspan(buffer.size())));
    }
  }
  return content;
}

void write_blocking(int fd, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t size = ::write(fd, bytes.data(), bytes.size());
    if (size >= 0 || !should_retry(fd, POLLOUT)) {
      bytes.remove_prefix(check(size, "write"));
    }
  }
}

std::string path_of(int fd) {
  return concat("/proc/self/fd/", fd);
}

}  // namespace cloche
