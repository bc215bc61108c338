#include "sdk/cpp/tls.h"

#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <map>
#include <mutex>
#include <thread>

#include <openssl/err.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>

#include "cloche/error.h"

namespace cloche {
namespace {

using Context = std::unique_ptr<SSL_CTX, void (*)(SSL_CTX*)>;
using Session = std::unique_ptr<SSL, void (*)(SSL*)>;

constexpr auto kHandshakeLimit = std::chrono::seconds(10);

// Reading the authorities takes tens of milliseconds, so it is done once.
Session new_session(const std::string& ca_file) {
  static std::mutex mutex;
  static std::map<std::string, Context> contexts;
  const std::scoped_lock lock(mutex);
  if (!contexts.contains(ca_file)) {
    // A thread of ours may still be at work when the program ends.
    ::OPENSSL_init_ssl(OPENSSL_INIT_NO_ATEXIT, nullptr);
    Context context(::SSL_CTX_new(::TLS_client_method()), ::SSL_CTX_free);
    ::SSL_CTX_set_default_verify_paths(context.get());
    if (!ca_file.empty() && ::SSL_CTX_load_verify_file(context.get(), ca_file.c_str()) != 1) {
      throw Error(Code::kInvalidArgument,
                  concat("cannot read any certificate in PEM from ", quote(ca_file)));
    }
    SSL_CTX_set_min_proto_version(context.get(), TLS1_2_VERSION);
    ::SSL_CTX_set_verify(context.get(), SSL_VERIFY_PEER, nullptr);
    contexts.emplace(ca_file, std::move(context));
  }
  return {::SSL_new(contexts.at(ca_file).get()), ::SSL_free};
}

// OpenSSL works on buffers, since its own writes to a socket could raise SIGPIPE.
class Tunnel {
 public:
  Tunnel(Fd socket, Session session) : socket_(std::move(socket)), session_(std::move(session)) {
    ::SSL_set_bio(session_.get(), ::BIO_new(::BIO_s_mem()), ::BIO_new(::BIO_s_mem()));
    ::SSL_set_connect_state(session_.get());
  }

  void shake_hands(const Patience& patience) {
    for (int result = 0; (result = ::SSL_do_handshake(session_.get())) != 1;) {
      const bool wants_more = ::SSL_get_error(session_.get(), result) == SSL_ERROR_WANT_READ;
      send_records();
      pollfd state = node_interest();
      if (!wants_more || node_has_ended_ || !patience.wait({&state, 1}, kHandshakeLimit)) {
        throw_failure();
      }
      receive_records();
    }
  }

  // Until either side has wholly gone, and the other has what it sent.
  void run(const Fd& plain) {
    while (true) {
      send_records();
      decrypt_for(plain.get());
      if ((node_has_ended_ && decrypted_.empty()) || (client_has_gone_ && unsent_.empty())) {
        return;
      }

      const bool takes_more = unsent_.empty() && !client_has_ended_;
      std::array<pollfd, 2> events{
          node_interest(),
          pollfd{.fd = client_has_gone_ || (has_hung_up_ && !unsent_.empty()) ? -1 : plain.get(),
                 .events = static_cast<short>((takes_more ? POLLIN : 0) |
                                              (decrypted_.empty() ? 0 : POLLOUT))}};
      if (::poll(events.data(), events.size(), has_hung_up_ ? kLingerMs : -1) == 0) {
        return;
      }

      has_hung_up_ = has_hung_up_ || (events[1].revents & POLLHUP) != 0;
      if (decrypted_.empty()) {
        receive_records();
      }
      if (takes_more) {
        encrypt_from(plain.get());
      }
      client_has_gone_ = has_hung_up_ && client_has_ended_;
    }
  }

 private:
  // For the node to take the last bytes of a client that has hung up.
  static constexpr int kLingerMs = 1000;

  [[nodiscard]] pollfd node_interest() const {
    const auto events =
        static_cast<short>((decrypted_.empty() ? POLLIN : 0) | (unsent_.empty() ? 0 : POLLOUT));
    return {.fd = events == 0 ? -1 : socket_.get(), .events = events};
  }

  void send_records() {
    BIO* records = ::SSL_get_wbio(session_.get());
    for (std::size_t size = 0;
         ::BIO_read_ex(records, buffer_.data(), buffer_.size(), &size) == 1;) {
      unsent_.append(buffer_, 0, size);
    }
    send_some(socket_.get(), unsent_);
  }

  void receive_records() {
    const ssize_t size = ::read(socket_.get(), buffer_.data(), buffer_.size());
    if (size > 0) {
      ::BIO_write(::SSL_get_rbio(session_.get()), buffer_.data(), static_cast<int>(size));
    } else if (size == 0 || errno != EAGAIN) {
      node_has_ended_ = true;
    }
  }

  void decrypt_for(int plain) {
    for (std::size_t size = 0;
         ::SSL_read_ex(session_.get(), buffer_.data(), buffer_.size(), &size) == 1;) {
      decrypted_.append(buffer_, 0, size);
    }
    const int state = ::SSL_get_error(session_.get(), 0);
    send_some(plain, decrypted_);
    if (state == SSL_ERROR_ZERO_RETURN && decrypted_.empty()) {
      ::shutdown(plain, SHUT_WR);
    }
    node_has_ended_ =
        node_has_ended_ || (state != SSL_ERROR_WANT_READ && state != SSL_ERROR_ZERO_RETURN);
  }

  void encrypt_from(int plain) {
    const ssize_t size = ::read(plain, buffer_.data(), buffer_.size());
    if (size > 0) {
      ::SSL_write(session_.get(), buffer_.data(), static_cast<int>(size));
    } else if (size == 0 || errno != EAGAIN) {
      client_has_ended_ = true;
      ::SSL_shutdown(session_.get());
    }
  }

  // What nobody will read is dropped.
  static void send_some(int socket, std::string& bytes) {
    if (!bytes.empty()) {
      const ssize_t size = ::send(socket, bytes.data(), bytes.size(), MSG_NOSIGNAL);
      bytes.erase(0, size < 0 && errno == EAGAIN ? 0 : static_cast<std::size_t>(size));
    }
  }

  [[noreturn]] void throw_failure() const {
    const long verdict = ::SSL_get_verify_result(session_.get());
    const char* cause = ::ERR_reason_error_string(::ERR_peek_last_error());
    ::ERR_clear_error();
    throw Error(Code::kUnreachable,
                verdict != X509_V_OK
                    ? concat("the node's certificate is not trusted: ",
                             ::X509_verify_cert_error_string(verdict),
                             "; give its authority's file in CLOCHE_CA_FILE, and dial a name that "
                             "it has")
                    : concat("TLS failed: ", cause == nullptr ? "no answer" : cause,
                             "; does the node serve https?"));
  }

  Fd socket_;
  Session session_;
  std::string buffer_ = std::string(kChunkSize, '\0');
  std::string unsent_;
  std::string decrypted_;
  bool node_has_ended_ = false;
  bool client_has_ended_ = false;  // Its direction.
  bool has_hung_up_ = false;       // It has closed both, but may have left bytes to read.
  bool client_has_gone_ = false;
};

}  // namespace

Fd secure(Fd socket, const std::string& host, const std::string& ca_file,
          const Patience& patience) {
  Session session = new_session(ca_file);
  if (::X509_VERIFY_PARAM_set1_ip_asc(::SSL_get0_param(session.get()), host.c_str()) != 1) {
    ::SSL_set1_host(session.get(), host.c_str());
    SSL_set_tlsext_host_name(session.get(), host.c_str());
  }
  ::ERR_clear_error();

  Tunnel tunnel(std::move(socket), std::move(session));
  tunnel.shake_hands(patience);

  // The thread must not take signals that the program means to read from a descriptor.
  sigset_t all;
  sigset_t before;
  ::sigfillset(&all);
  auto [ours, theirs] = make_socket_pair();
  ::pthread_sigmask(SIG_SETMASK, &all, &before);
  std::thread([tunnel = std::move(tunnel), plain = std::move(theirs)]() mutable {
    tunnel.run(plain);
  }).detach();
  ::pthread_sigmask(SIG_SETMASK, &before, nullptr);
  return std::move(ours);
}

}  // namespace cloche
