#include "plugins/egress/proxy/opening.h"

#include <openssl/err.h>

namespace cloche::egress {
namespace {

constexpr std::size_t kMaxOpeningBytes = std::size_t{128} << 10;
constexpr std::size_t kLongestMethod = 20;

// Any kind of record counts, since a server may pass over those that come before a hello.
bool starts_tls(std::string_view bytes) {
  return bytes[0] >= SSL3_RT_CHANGE_CIPHER_SPEC && bytes[0] <= SSL3_RT_APPLICATION_DATA &&
         (bytes.size() == 1 || bytes[1] == SSL3_VERSION_MAJOR);
}

// RFC 6066, section 3: the list's length, a type, the name's length, and the name.
int keep_server_name(SSL* session, int* /*alert*/, void* /*context*/) {
  constexpr std::size_t kNameAt = 5;
  const unsigned char* list = nullptr;
  std::size_t size = 0;
  if (::SSL_client_hello_get0_ext(session, TLSEXT_TYPE_server_name, &list, &size) == 1 &&
      size > kNameAt) {
    static_cast<std::string*>(SSL_get_app_data(session))->assign(list + kNameAt, list + size);
  }
  return SSL_CLIENT_HELLO_ERROR;
}

// OpenSSL reads the hello, however it is split, and is stopped before it answers.
Task<std::string> read_server_name(net::Stream& client) {
  static const net::TlsContext kContext(::SSL_CTX_new(::TLS_server_method()));
  ::SSL_CTX_set_client_hello_cb(kContext.get(), keep_server_name, nullptr);

  std::string name;
  const net::TlsSession session(::SSL_new(kContext.get()));
  net::expect(session != nullptr, "set up TLS");
  SSL_set_app_data(session.get(), &name);
  ::SSL_set_bio(session.get(), ::BIO_new(::BIO_s_mem()), ::BIO_new(::BIO_s_null()));

  std::size_t fed = 0;
  for (bool more = true; more && fed < kMaxOpeningBytes; more = co_await client.look_ahead()) {
    const std::string fresh = client.unread().substr(std::exchange(fed, client.unread().size()));
    ::BIO_write(::SSL_get_rbio(session.get()), fresh.data(), static_cast<int>(fresh.size()));
    ::ERR_clear_error();
    if (::SSL_get_error(session.get(), ::SSL_accept(session.get())) != SSL_ERROR_WANT_READ) {
      break;
    }
  }
  ::ERR_clear_error();
  co_return name;
}

// Nothing while it is too early to say.
std::optional<bool> starts_http(std::string_view bytes) {
  const std::size_t space = bytes.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ");
  if (space == std::string_view::npos) {
    return bytes.size() > kLongestMethod ? std::optional(false) : std::nullopt;
  }
  if (space == 0 || bytes[space] != ' ') {
    return false;
  }

  const std::size_t end = bytes.find('\n');
  if (end == std::string_view::npos) {
    return bytes.size() > kMaxOpeningBytes ? std::optional(true) : std::nullopt;
  }
  return bytes.substr(0, end).find(" HTTP/1.") != std::string_view::npos;
}

}  // namespace

Task<Opening> read_opening(net::Stream& client, bool awaits_line) {
  Opening opening;
  for (bool more = true; more; more = co_await client.look_ahead()) {
    if (!client.unread().empty() && starts_tls(client.unread())) {
      opening.kind = Opening::Kind::kTls;
      opening.server_name = co_await read_server_name(client);
      break;
    }
    if (const std::optional<bool> is_http = starts_http(client.unread())) {
      opening.kind = *is_http ? Opening::Kind::kHttp : Opening::Kind::kOther;
      break;
    }
    if (!awaits_line && !client.unread().empty()) {
      break;
    }
  }
  co_return opening;
}

}  // namespace cloche::egress
