#include "plugins/egress/proxy/connection.h"

#include <sys/epoll.h>

#include "cloche/clock.h"
#include "cloche/stream.h"
#include "plugins/egress/proxy/forward.h"
#include "plugins/egress/proxy/opening.h"
#include "plugins/egress/proxy/response.h"
#include "plugins/egress/proxy/socks.h"
#include "plugins/egress/proxy/tunnel.h"

namespace cloche::egress {
namespace {

using namespace std::string_view_literals;

// A fatal alert: access_denied.
constexpr auto kTlsRefusal = "\x15\3\3\0\2\2\x31"sv;

// How long a client that is refused has to show what it speaks.
constexpr auto kRefusalPatience = std::chrono::seconds(2);

// In some protocols, such as SMTP, the client waits for the server.
Task<bool> origin_speaks_first(net::Stream& client, net::Stream& origin) {
  if (client.is_quiet() && origin.is_quiet()) {
    const Fd either(check(::epoll_create1(EPOLL_CLOEXEC), "make an epoll set"));
    for (const int fd : {client.fd(), origin.fd()}) {
      epoll_event event{.events = EPOLLIN};
      check(::epoll_ctl(either.get(), EPOLL_CTL_ADD, fd, &event), "watch a socket");
    }
    co_await readable(either.get());
  }
  co_return client.is_quiet();
}

// TLS gives no name for an address.
void require_same_host(const std::string& server_name, const net::Endpoint& target) {
  try {
    if (server_name.empty() ? net::Address::parse(target.host).has_value()
                            : net::normal_host(server_name) == target.host) {
      return;
    }
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): it is no name, and so not that one.
  }
  throw Error(Code::kPermissionDenied,
              concat("its TLS asks for ", server_name.empty() ? "no host" : quote(server_name)));
}

}  // namespace

Connection::Connection(Sandbox& sandbox, Fd socket)
    : sandbox_(&sandbox),
      client_(std::move(socket), http::Direction::kRequests,
              sandbox.services().config.max_header_bytes) {}

Task<> Connection::serve(api::Outbound outbound) {
  return guarded(converse(std::move(outbound)), enforce_idle_limit());
}

Task<> Connection::turn_away(api::Outbound outbound) {
  over_limit_ = true;
  return converse(std::move(outbound));
}

Task<> Connection::converse(api::Outbound outbound) {
  std::optional<Error> failure;
  try {
    co_await dispatch(outbound);
  } catch (const Error& error) {
    if (error.code() == Code::kCancelled || speech_ == Speech::kNone) {
      throw;
    }
    failure = error;
  }

  if (failure) {
    co_await refuse(*failure);
  }
  co_await finish();
}

Task<> Connection::dispatch(const api::Outbound& outbound) {
  std::optional<net::Endpoint> target;
  if (outbound.port != 0) {
    target = net::Endpoint::parse(concat(outbound.host, ":", outbound.port), 0);
  } else {
    co_await client_.look_ahead();
    speech_ = client_.unread().starts_with(kSocksVersion) ? Speech::kSocks : Speech::kHttp;
  }
  if (speech_ == Speech::kSocks) {
    target = co_await read_socks_request(client_);
  }

  if (over_limit_) {
    throw Error(Code::kNoCapacity,
                concat("Cloche refused the connection: the sandbox is at its limit of ",
                       sandbox_->services().config.max_connections,
                       " (plugins.egress-proxy.max_connections)"));
  }
  Task<> work = target ? open(*target) : serve_proxy_requests();
  co_await work;
}

Task<> Connection::serve_proxy_requests() {
  for (bool more = true; more;) {
    const http::Head* head = co_await client_.read_head();
    if (head == nullptr) {
      co_return;
    }
    if (head->method == "CONNECT") {
      client_.stop_parsing();
      co_await open(net::Endpoint::parse(head->target, net::kHttpsPort));
      co_return;
    }
    if (head->target.starts_with('/')) {
      throw Error(Code::kInvalidArgument, "this is Cloche's egress proxy; ask it for a whole URL");
    }
    more = co_await forward(*sandbox_, client_, *head, net::Url::parse(head->target));
  }
}

Task<> Connection::serve_requests(const net::Endpoint& target) {
  speech_ = Speech::kHttp;
  for (bool more = true; more;) {
    const http::Head* head = co_await client_.read_head();
    if (head == nullptr) {
      co_return;
    }
    if (!head->target.starts_with('/')) {
      throw Error(Code::kInvalidArgument, "within a tunnel, a request's target must be a path");
    }

    const net::Url url{.secure = client_.has_tls(), .endpoint = target, .target = head->target};
    more = co_await forward(*sandbox_, client_, *head, url, Host::kMustAgree);
  }
}

Task<> Connection::open(net::Endpoint target) {
  target.host = co_await sandbox_->name_behind(target.host);
  Trip trip(*sandbox_, target);
  try {
    co_await guarded(trip.authorize(), watch_client(client_));
    co_await guarded(carry(trip, target), trip.watch_rules());
  } catch (const Error& error) {
    // A request that cannot be parsed is no fault of the origin's.
    if (trip.audit().inspected && error.code() != Code::kPermissionDenied) {
      throw;
    }
    speech_ = trip.audit().inspected ? Speech::kNone : speech_;
    throw trip.fail(error);
  }
}

Task<> Connection::carry(Trip& trip, const net::Endpoint& target) {
  Upstream origin;
  if (!trip.needs_inspection()) {
    origin = co_await sandbox_->services().dialer.connect(target);
  }
  co_await welcome();

  Opening opening;
  bool origin_first = false;
  if (origin) {
    origin_first = co_await origin_speaks_first(client_, *origin);
  }
  if (!origin_first) {
    opening = co_await read_opening(client_, !origin);
  }
  if (opening.kind == Opening::Kind::kTls) {
    speech_ = Speech::kTls;
    require_same_host(opening.server_name, target);
  }

  speech_ = Speech::kNone;
  if (origin && opening.kind != Opening::Kind::kHttp) {
    co_await tunnel(client_, *origin, trip.audit(), nullptr);
    co_return;
  }
  if (opening.kind == Opening::Kind::kOther) {
    if (client_.unread().empty()) {
      co_return;
    }
    throw Error(Code::kPermissionDenied,
                "a secret, method or path applies there, so it must be HTTP");
  }

  if (opening.kind == Opening::Kind::kTls) {
    co_await client_.start_tls(
        sandbox_->services().authority.session_for(target.host, now_ms() / 1000));
  } else if (origin) {
    sandbox_->keep_idle(target, std::move(origin));
  }
  trip.audit().inspected = true;
  co_await serve_requests(target);
}

Task<> Connection::welcome() {
  const Speech door = std::exchange(speech_, Speech::kUnknown);
  if (door != Speech::kUnknown) {
    const std::string reply = door == Speech::kSocks
                                  ? socks_reply(std::nullopt)
                                  : "HTTP/1.1 200 Connection established\r\n\r\n";
    co_await send_to_client(client_, reply);
  }
}

Task<> Connection::refuse(Error error) {
  if (speech_ == Speech::kUnknown) {
    const Opening opening =
        co_await within(kRefusalPatience, "the client was silent", read_opening(client_, true));
    if (opening.kind != Opening::Kind::kOther) {
      speech_ = opening.kind == Opening::Kind::kTls ? Speech::kTls : Speech::kHttp;
    }
  }

  std::string words;
  if (speech_ == Speech::kHttp) {
    words = http_refusal(error);
  } else if (speech_ == Speech::kSocks) {
    words = socks_reply(error);
  } else if (speech_ == Speech::kTls) {
    words = kTlsRefusal;
  }
  co_await send_to_client(client_, words);
}

// The guest's relay ends when it has delivered all, and the client has closed its end too.
Task<> Connection::finish() {
  co_await client_.end_writing();
  co_await read_tail(client_.fd(), 0);
}

Task<> Connection::enforce_idle_limit() const {
  const Duration limit = seconds(sandbox_->services().config.idle_seconds);
  while (Clock::now() < client_.last_active() + limit) {
    co_await sleep_for(client_.last_active() + limit - Clock::now());
  }
  throw Error(Code::kCancelled, "the connection was idle for too long");
}

}  // namespace cloche::egress
