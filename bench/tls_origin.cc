#include "bench/tls_origin.h"

#include <sys/socket.h>

#include <array>
#include <ctime>

#include "bench/bulk.h"
#include "cloche/signals.h"
#include "libs/http/message.h"
#include "libs/http/tcp.h"

namespace cloche::bench {

TlsOrigin::TlsOrigin(const Path& authority_file, std::string name, std::int64_t bulk_bytes)
    : authority_(authority_file),
      name_(std::move(name)),
      bulk_bytes_(bulk_bytes),
      listener_(http::listen_tcp({.host = "127.0.0.1", .port = "0"})),
      thread_([this] { serve(); }) {}

TlsOrigin::~TlsOrigin() {
  ::shutdown(listener_.get(), SHUT_RDWR);
}

std::string TlsOrigin::port() const {
  return http::local_address(listener_.get()).port;
}

void TlsOrigin::serve() {
  block_all_signals();
  set_blocking(listener_.get(), true);

  // The proxy keeps its connection open while the next client comes.
  std::vector<std::jthread> clients;
  while (Fd socket{::accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC)}) {
    clients.emplace_back([this, socket = std::move(socket),
                          session = authority_.session_for(name_, std::time(nullptr))] {
      ::SSL_set_fd(session.get(), socket.get());
      converse(session.get());
    });
  }
}

// Each request comes as one record.
void TlsOrigin::converse(SSL* session) const {
  const auto send = [session](std::string_view bytes) {
    ::SSL_write(session, bytes.data(), static_cast<int>(bytes.size()));
  };

  std::array<char, 4096> request{};
  while (::SSL_read(session, request.data(), request.size()) > 0) {
    if (std::string_view(request.data(), request.size()).starts_with("GET /bulk")) {
      send(http::format_head("HTTP/1.1 200 OK", {}, bulk_bytes_));
      produce_bulk(bulk_bytes_, send);
    } else {
      send(http::format_head("HTTP/1.1 200 OK", {}, 2) + "ok");
    }
  }
}

}  // namespace cloche::bench
