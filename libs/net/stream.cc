// TLS works on buffers in memory, so that all waiting is ours.
#include "libs/net/stream.h"

#include <poll.h>
#include <sys/socket.h>

#include <array>

#include <openssl/err.h>

#include "cloche/error.h"
#include "cloche/stream.h"

namespace cloche::net {
namespace {

// Reading can make TLS want to answer, and only a writer sends that.
constexpr std::size_t kMaxUnsentAnswers = std::size_t{1} << 20;

}  // namespace

Task<std::size_t> Stream::read(std::span<char> buffer) {
  if (unread_.empty()) {
    co_return co_await read_fresh(buffer);
  }
  const std::size_t size = unread_.copy(buffer.data(), buffer.size());
  unread_.erase(0, size);
  co_return size;
}

Task<std::string_view> Stream::read(StreamBuffer& buffer) {
  co_return buffer.filled(co_await read(buffer.space()));
}

Task<bool> Stream::write(std::string_view bytes, std::string_view second, std::string_view third) {
  last_active_ = Clock::now();
  if (!tls_) {
    co_return co_await write_all(fd(), bytes, second, third);
  }

  for (const std::string_view part : std::to_array({bytes, second, third})) {
    if (!part.empty() && ::SSL_write(tls_.get(), part.data(), static_cast<int>(part.size())) <= 0) {
      ::ERR_clear_error();
      co_return false;
    }
  }
  co_return co_await flush_tls();
}

Task<> Stream::end_writing() {
  if (tls_) {
    ::SSL_shutdown(tls_.get());
    ::ERR_clear_error();
    co_await flush_tls();
  }
  ::shutdown(fd(), SHUT_WR);
}

Task<bool> Stream::look_ahead() {
  std::array<char, 4096> buffer{};
  const std::size_t size = co_await read_fresh(buffer);
  unread_.append(buffer.data(), size);
  co_return size > 0;
}

Task<> Stream::start_tls(TlsSession session) {
  tls_ = std::move(session);
  ::SSL_set_bio(tls_.get(), ::BIO_new(::BIO_s_mem()), ::BIO_new(::BIO_s_mem()));
  ::BIO_write(::SSL_get_rbio(tls_.get()), unread_.data(), static_cast<int>(unread_.size()));
  unread_.clear();

  while (true) {
    ::ERR_clear_error();
    const int state = ::SSL_get_error(tls_.get(), ::SSL_do_handshake(tls_.get()));
    const long verdict = ::SSL_get_verify_result(tls_.get());
    const char* cause = verdict != X509_V_OK ? ::X509_verify_cert_error_string(verdict)
                                             : ::ERR_reason_error_string(::ERR_get_error());
    co_await flush_tls();
    if (state == SSL_ERROR_NONE) {
      co_return;
    }

    bool going = state == SSL_ERROR_WANT_READ;
    if (going) {
      going = co_await feed_tls();
    }
    if (!going) {
      throw Error(Code::kInternal,
                  concat(verdict != X509_V_OK ? "its certificate is not trusted: " : "TLS failed: ",
                         cause != nullptr ? cause : "the connection was closed"));
    }
  }
}

bool Stream::is_quiet() const {
  pollfd state{.fd = fd(), .events = POLLIN};
  const bool buffered = tls_ && (::SSL_has_pending(tls_.get()) == 1 ||
                                 ::BIO_ctrl_pending(::SSL_get_rbio(tls_.get())) > 0 ||
                                 ::SSL_get_shutdown(tls_.get()) != 0);
  return unread_.empty() && !buffered && ::poll(&state, 1, 0) == 0;
}

Task<std::size_t> Stream::read_fresh(std::span<char> buffer) {
  std::size_t size = 0;
  if (!tls_) {
    size = co_await read_some(fd(), buffer);
  }
  for (bool ended = !tls_; !ended && (size = decrypt(buffer, ended)) == 0 && !ended;) {
    const bool more = co_await feed_tls();
    ended = !more;
  }
  last_active_ = Clock::now();
  co_return size;
}

// Takes all the records that are there, since one holds only 16 KiB.
std::size_t Stream::decrypt(std::span<char> buffer, bool& ended) {
  ::ERR_clear_error();
  std::size_t total = 0;
  for (std::size_t size = 0; total < buffer.size(); total += size) {
    if (::SSL_read_ex(tls_.get(), &buffer[total], buffer.size() - total, &size) != 1) {
      const int state = ::SSL_get_error(tls_.get(), 0);
      ended = state == SSL_ERROR_ZERO_RETURN;
      expect(ended || state == SSL_ERROR_WANT_READ, "read from TLS");
      break;
    }
  }
  expect(::BIO_ctrl_pending(::SSL_get_wbio(tls_.get())) <= kMaxUnsentAnswers, "answer TLS");
  return total;
}

Task<bool> Stream::feed_tls() {
  const std::string_view records = co_await incoming_.read(fd());
  ::BIO_write(::SSL_get_rbio(tls_.get()), records.data(), static_cast<int>(records.size()));
  co_return !records.empty();
}

Task<bool> Stream::flush_tls() {
  BIO* records = ::SSL_get_wbio(tls_.get());
  outgoing_.resize(::BIO_ctrl_pending(records));
  ::BIO_read(records, outgoing_.data(), static_cast<int>(outgoing_.size()));
  return write_all(fd(), outgoing_);
}

}  // namespace cloche::net
