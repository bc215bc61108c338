#include "libs/http/server.h"

#include <sys/socket.h>

#include "cloche/host.h"
#include "cloche/sockets.h"
#include "cloche/stream.h"
#include "libs/http/access_log.h"

namespace cloche::http {
namespace {

using namespace std::chrono_literals;

constexpr Duration kLinger = 2s;

// For a client to take the end of its last response from a front.
constexpr Duration kFrontLinger = 60s;

// One slow timer for a connection's life costs less than one for each request.
Task<> enforce_deadline(const Connection& connection, Duration longest_nap) {
  while (!connection.deadline || Clock::now() < *connection.deadline) {
    const Duration left = connection.deadline.value_or(Clock::time_point::max()) - Clock::now();
    co_await sleep_for(std::min(left, longest_nap));
  }
  throw Error(Code::kCancelled, "the client was too slow");
}

Task<> discard_input(int socket) {
  std::string buffer(kChunkSize, '\0');
  for (std::size_t size = 1; size > 0;) {
    size = co_await read_some(socket, buffer);
  }
}

// Closing with bytes unread would reset the connection, and could take the response with it.
Task<> hang_up(int socket) {
  ::shutdown(socket, SHUT_WR);
  co_await within(kLinger, "the client went on sending", discard_input(socket));
}

Task<> serve_and_give_up(Task<> serving) {
  co_await quietly(std::move(serving));
  co_await sleep_for(kFrontLinger);
  throw_client_has_gone();
}

}  // namespace

Task<> Server::accept_from(Fd listener, Front front) {
  while (true) {
    while (connections_ >= options_.max_connections) {
      co_await connection_closed_.wait();
    }
    co_await readable(listener.get());

    try {
      if (Fd socket = accept_connection(listener.get())) {
        tasks_->spawn(serve(std::move(socket), front));
      }
      continue;
    } catch (const Error& error) {
      log(CLOCHE_LOG_WARNING, error.what());
    }
    co_await sleep_for(1s);  // Out of descriptors or memory, and nothing tells us when that ends.
  }
}

Task<> Server::serve(Fd socket, Front front) {
  ++connections_;
  Task<> work = front ? serve_behind(std::move(socket), front) : serve_plain(std::move(socket));
  co_await quietly(std::move(work));
  --connections_;
  connection_closed_.notify();
}

Task<> Server::serve_plain(Fd socket) {
  const Fd owned = std::move(socket);  // A parameter would stay open until the task is destroyed.
  Connection connection{.socket = owned.get()};
  co_await guarded(converse(connection),
                   enforce_deadline(connection, std::min<Duration>(options_.idle, 30s)));
}

Task<> Server::serve_behind(Fd socket, Front front) {
  auto [ours, theirs] = make_socket_pair();
  return guarded(front(std::move(socket), std::move(theirs)),
                 serve_and_give_up(serve_plain(std::move(ours))));
}

Task<> Server::converse(Connection& connection) {
  for (bool reusable = true; reusable;) {
    reusable = co_await exchange_once(connection);
  }
  co_await hang_up(connection.socket);
}

Task<bool> Server::exchange_once(Connection& connection) const {
  const Head unparsed{.keep_alive = false};
  std::optional<Exchange> exchange;
  std::optional<Error> failure;

  try {
    connection.parser.begin_message();
    connection.deadline = Clock::now() + options_.idle;
    const Head* head = nullptr;
    while ((head = connection.parser.head()) == nullptr) {
      const bool more = co_await connection.read_more();
      if (!more) {
        co_return false;
      }
    }

    connection.deadline.reset();
    co_await options_.handle(exchange.emplace(connection, *head));
  } catch (...) {
    failure = Error::current();
  }

  if (!exchange) {
    exchange.emplace(connection, unparsed);
  }
  if (failure && failure->code() != Code::kCancelled && !exchange->has_responded()) {
    co_await quietly(options_.refuse(*exchange, *failure));
  }
  log_access(*exchange);
  co_return exchange->is_reusable();
}

}  // namespace cloche::http
