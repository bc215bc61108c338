// An HTTP/1.1 server on the node's event loop.
#pragma once

#include <functional>

#include "cloche/concurrency.h"
#include "cloche/error.h"
#include "cloche/fd.h"
#include "libs/http/exchange.h"

namespace cloche::http {

struct ServerOptions {
  // Answers one request.
  std::function<Task<>(Exchange&)> handle;

  // Answers when `handle` throws before responding, and when a request cannot be parsed.
  std::function<Task<>(Exchange&, Error)> refuse;

  std::size_t max_connections = 0;  // Further ones wait in the kernel's queue.
  Duration idle{};                  // How long a connection may take to send the next head.
};

inline constexpr auto kHandshakeLimit = std::chrono::seconds(10);

// Stands between a client's socket and a plain one that the server uses, until both have ended.
using Front = std::function<Task<>(Fd client, Fd plain)>;

class Server {
 public:
  Server(ServerOptions options, TaskGroup& tasks) : options_(std::move(options)), tasks_(&tasks) {}

  // Runs until it is stopped.
  Task<> accept_from(Fd listener, Front front = nullptr);

 private:
  Task<> serve(Fd socket, Front front);
  Task<> serve_plain(Fd socket);
  Task<> serve_behind(Fd socket, Front front);
  Task<> converse(Connection& connection);
  Task<bool> exchange_once(Connection& connection) const;

  ServerOptions options_;
  TaskGroup* tasks_;
  std::size_t connections_ = 0;
  Signal connection_closed_;
};

}  // namespace cloche::http
