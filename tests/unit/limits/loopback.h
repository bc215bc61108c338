// Servers on loopback, for the limits of their clients.
#pragma once

#include <netinet/in.h>
#include <sys/socket.h>

#include "cloche/concurrency.h"
#include "core/host/host.h"
#include "libs/http/tcp.h"
#include "libs/net/http_stream.h"
#include "tests/unit/support.h"

namespace cloche {

class OnLoopback : public testing::Test {
 protected:
  void TearDown() override { host.run(tasks.stop()); }

  // Answers each HTTP request with this JSON, and adds its body to `heard`.
  Task<> serve_http(std::string json) {
    while (true) {
      co_await readable(listener.get());
      if (Fd socket = accept_connection(listener.get())) {
        tasks.spawn(quietly(answer_all(std::move(socket), json)));
      }
    }
  }

  Task<> answer_all(Fd socket, std::string json) {
    const std::string answer = http::format_head("HTTP/1.1 200 OK", {}, json.size()) + json;
    net::HttpStream stream(std::move(socket), http::Direction::kRequests, http::kMaxHeadBytes);
    for (const auto* head = co_await stream.read_head(); head != nullptr;
         head = co_await stream.read_head()) {
      const std::string body = co_await stream.read_rest(kChunkSize);
      heard += body;
      co_await stream.write(answer);
    }
  }

  // The sockets of this process that are connected to the listener.
  [[nodiscard]] int clients() const {
    int count = 0;
    for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fd")) {
      sockaddr_in peer{};
      socklen_t size = sizeof peer;
      // NOLINTNEXTLINE(*-reinterpret-cast): as the sockets API has it.
      ::getpeername(std::stoi(entry.path().filename()), reinterpret_cast<sockaddr*>(&peer), &size);
      count += peer.sin_family == AF_INET && concat(ntohs(peer.sin_port)) == address.port ? 1 : 0;
    }
    return count;
  }

  // Runs that many of the tasks that `make` gives, side by side.
  void run_at_once(int count, const std::function<Task<>()>& make) {
    std::vector<Task<>> all;
    std::generate_n(std::back_inserter(all), count, make);
    host.run(all_of(std::move(all)));
  }

  core::Host host;
  TaskGroup tasks;
  Fd listener = http::listen_tcp({.host = "127.0.0.1", .port = "0"});
  HostPort address = http::local_address(listener.get());
  std::string url = "http://" + http::to_string(address);
  std::string heard;
};

}  // namespace cloche
