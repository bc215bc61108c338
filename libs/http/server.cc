#include "libs/http/server.h"

#include <sys/socket.h>

#include "cloche/host.h"
#include "cloche/sockets.h"
#include "cloche/stream.h"

namespace cloche::http {
namespace {

using namespace std::chrono_literals;

constexpr Duration kLinger = 2s;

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

}  // namespace

Task<> Server::accept_from(Fd listener) {
  while (true) {
    while (connections_ >= options_.max_connections) {
      co_await connection_closed_.wait();
    }
    co_await readable(listener.get());

    try {
      if (Fd socket = accept_connection(listener.get())) {
        tasks_->spawn(serve(std::move(socket)));
      }
      continue;
    } catch (const Error& error) {
      log(CLOCHE_LOG_WARNING, error.what());
    }
    co_await sleep_for(1s);  // Out of descriptors or memory, and nothing tells us when that ends.
  }
}

Task<> Server::serve(Fd socket) {
  ++connections_;
  Connection connection{.socket = socket.get()};
  try {
    co_await guarded(converse(connection),
                     enforce_deadline(connection, std::min<Duration>(options_.idle, 30s)));
  } catch (const std::exception& error) {
    log(CLOCHE_LOG_DEBUG, "closing a connection: ", error.what());
  }
  --connections_;
  connection_closed_.notify();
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
    co_await options_.refuse(*exchange, *failure);
  }
  co_return exchange->is_reusable();
}

}  // namespace cloche::http
