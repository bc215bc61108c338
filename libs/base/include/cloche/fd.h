// Ownership of descriptors, and blocking I/O on them. Everything made here is close-on-exec.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace cloche {

// Good sizes for the buffer of a loop that copies a stream: any, and one that may be very long.
inline constexpr std::size_t kChunkSize = std::size_t{64} << 10;
inline constexpr std::size_t kBulkChunkSize = std::size_t{256} << 10;

class Fd {
 public:
  Fd() = default;
  explicit Fd(int fd) : fd_(fd) {}
  Fd(Fd&& other) noexcept : fd_(other.release()) {}
  Fd& operator=(Fd&& other) noexcept;
  ~Fd() { close(); }

  explicit operator bool() const { return fd_ >= 0; }
  [[nodiscard]] int get() const { return fd_; }
  [[nodiscard]] int release() { return std::exchange(fd_, -1); }
  void close();

 private:
  int fd_ = -1;
};

using Fds = std::vector<Fd>;

struct Pipe {
  Fd reader;
  Fd writer;
};

// Both ends block.
Pipe make_pipe();

// Two connected stream sockets, neither of which blocks.
std::pair<Fd, Fd> make_socket_pair();

// A file in memory that holds `content`, positioned at its start.
Fd make_memory_file(const char* name, std::string_view content);

// Puts /dev/null on any of 0, 1 and 2 that is closed, so that no file of ours lands there.
void open_standard_streams();

void set_blocking(int fd, bool blocking);

// Zero at the end of the stream.
std::size_t read_blocking(int fd, std::span<char> buffer);
std::string read_to_end(int fd);
void write_blocking(int fd, std::string_view bytes);

// A path that names the same file as `fd`, in this process.
std::string path_of(int fd);

}  // namespace cloche
