#include "cloche/stream.h"

#include <unistd.h>

#include <algorithm>
#include <array>

#include "cloche/error.h"
#include "cloche/sockets.h"
#include "cloche/wait.h"

namespace cloche {
namespace {

// A stream that is always ready would otherwise hold the loop, and never notice a stop.
bool should_give_way() {
  constexpr unsigned kTurn = 16;
  static unsigned operations = 0;
  return ++operations % kTurn == 0;
}

bool peer_has_gone(int os_error) {
  return os_error == EPIPE || os_error == ECONNRESET || os_error == ENOTCONN;
}

}  // namespace

Task<std::size_t> read_some(int fd, std::span<char> buffer) {
  if (should_give_way()) {
    co_await yield();
  }

  while (true) {
    const ssize_t size = ::read(fd, buffer.data(), buffer.size());
    if (size < 0 && peer_has_gone(errno)) {
      co_return 0;
    }
    if (size >= 0 || errno != EAGAIN) {
      co_return check(size, "read");
    }
    co_await readable(fd);
  }
}

Task<bool> read_exactly(int fd, std::span<char> buffer) {
  while (!buffer.empty()) {
    const std::size_t size = co_await read_some(fd, buffer);
    if (size == 0) {
      co_return false;
    }
    buffer = buffer.subspan(size);
  }
  co_return true;
}

Task<bool> write_all(int fd, std::string_view bytes, std::string_view second,
                     std::string_view third) {
  Parts parts{bytes, second, third};
  while (!std::ranges::all_of(parts, &std::string_view::empty)) {
    const ssize_t size = write_parts(fd, parts);
    if (size < 0 && peer_has_gone(errno)) {
      co_return false;
    }
    if (size < 0 && errno == EAGAIN) {
      co_await writable(fd);
    } else {
      check(size, "write");
    }
  }
  co_return true;
}

Task<std::string_view> StreamBuffer::read(int fd) {
  co_return filled(co_await read_some(fd, space()));
}

std::span<char> StreamBuffer::space() {
  constexpr std::size_t kFirstSize = 4096;
  if (was_full_) {
    bytes_.resize(std::clamp(4 * bytes_.size(), kFirstSize, kBulkChunkSize));
  }
  return bytes_;
}

std::string_view StreamBuffer::filled(std::size_t size) {
  was_full_ = size == bytes_.size();
  return std::string_view(bytes_).substr(0, size);
}

Task<std::optional<std::string>> LineReader::next() {
  co_await fill();
  if (whole_.empty()) {
    co_return std::nullopt;
  }
  const std::size_t start = std::exchange(taken_, whole_.find('\n', taken_) + 1);
  co_return whole_.substr(start, taken_ - 1 - start);
}

Task<std::string> LineReader::next_lines() {
  co_await fill();
  whole_.erase(0, std::exchange(taken_, 0));
  co_return std::exchange(whole_, "");
}

Task<> LineReader::fill() {
  while (taken_ == whole_.size()) {
    whole_.clear();
    taken_ = 0;

    std::string_view piece = co_await buffer_.read(source_);
    if (piece.empty() && partial_.empty()) {
      co_return;
    }
    piece = piece.empty() ? "\n" : piece;

    // The rest of a line that was refused.
    if (too_long_) {
      const std::size_t end = piece.find('\n');
      too_long_ = end == std::string_view::npos;
      piece.remove_prefix(too_long_ ? piece.size() : end + 1);
    }

    const std::size_t first_end = std::min(piece.find('\n'), piece.size());
    const bool is_over = partial_.size() + first_end > kMaxLineBytes;
    if (is_over) {
      partial_ = std::string();
      too_long_ = first_end == piece.size();
      piece.remove_prefix(too_long_ ? first_end : first_end + 1);
    }

    if (const std::size_t end = piece.rfind('\n') + 1; end != 0) {
      whole_ = std::exchange(partial_, "").append(piece.substr(0, end));
      piece.remove_prefix(end);
    }
    partial_ += piece;
    if (is_over) {
      throw Error(Code::kTooLarge, concat("a line is over the limit of ", kMaxLineBytes, " bytes"));
    }
  }
}

Task<bool> LineWriter::write(std::string line) {
  unsent_.append(line).push_back('\n');
  co_await until_idle();
  co_return co_await flush();
}

Task<> LineWriter::until_idle() {
  while (waiting_) {
    co_await done_waiting_.wait();
  }
}

Task<bool> LineWriter::flush() {
  const std::stop_token stop = co_await ThisStopToken();
  while (sent_ < unsent_.size()) {
    Parts parts{std::string_view(unsent_).substr(sent_)};
    if (const ssize_t size = write_parts(sink_, parts); size >= 0) {
      sent_ += size;
      continue;
    }
    if (errno != EAGAIN) {
      break;
    }

    waiting_ = true;
    Task<> room = writable(sink_);
    room.start(stop);
    co_await room.finished();
    waiting_ = false;
    done_waiting_.notify();
    room.result();
  }

  const bool taken = sent_ == unsent_.size();
  unsent_.clear();
  sent_ = 0;
  co_return taken;
}

Fd open_channel(Fds& theirs) {
  auto [ours, other] = make_socket_pair();
  theirs.push_back(std::move(other));
  return std::move(ours);
}

Task<std::string> read_tail(int fd, std::size_t limit) {
  std::string tail;
  std::array<char, 1024> buffer{};
  while (const std::size_t size = co_await read_some(fd, buffer)) {
    append_to_tail(tail, {buffer.data(), size}, limit);
  }
  co_return tail;
}

}  // namespace cloche
