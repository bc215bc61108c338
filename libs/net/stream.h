// A socket, with or without TLS. One task may read while another writes.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "cloche/fd.h"
#include "cloche/stream.h"
#include "cloche/task.h"
#include "cloche/wait.h"
#include "libs/net/tls.h"

namespace cloche::net {

class Stream {
 public:
  explicit Stream(Fd socket) : socket_(std::move(socket)) {}

  // Zero at the end, even if TLS has not announced it: many servers do not.
  Task<std::size_t> read(std::span<char> buffer);

  // Valid until the buffer's next use. Empty at the end.
  Task<std::string_view> read(StreamBuffer& buffer);

  // False if the reader has gone.
  Task<bool> write(std::string_view bytes, std::string_view second = {},
                   std::string_view third = {});

  Task<> end_writing();

  // Reads more onto the end of unread(), where the next read will find it. False at the end.
  Task<bool> look_ahead();
  std::string& unread() { return unread_; }

  // Does the handshake, which may have begun in unread().
  Task<> start_tls(TlsSession session);
  [[nodiscard]] bool has_tls() const { return tls_ != nullptr; }

  // Whether nothing has come that was not read, not even the end.
  [[nodiscard]] bool is_quiet() const;

  [[nodiscard]] int fd() const { return socket_.get(); }
  [[nodiscard]] Clock::time_point last_active() const { return last_active_; }

 private:
  Task<std::size_t> read_fresh(std::span<char> buffer);
  std::size_t decrypt(std::span<char> buffer, bool& ended);
  Task<bool> feed_tls();
  Task<bool> flush_tls();

  Fd socket_;
  TlsSession tls_;
  std::string unread_;
  StreamBuffer incoming_;
  std::string outgoing_;
  Clock::time_point last_active_ = Clock::now();
};

}  // namespace cloche::net
