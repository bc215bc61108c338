// Limits on what is read from a peer's socket, or written to it.
#include <thread>

#include "cloche/tools/progress.h"
#include "core/host/host.h"
#include "libs/http/websocket.h"
#include "libs/net/local_http.h"
#include "plugins/egress/proxy/opening.h"
#include "tests/unit/support.h"

namespace cloche {
namespace {

class SocketLimits : public testing::Test {
 protected:
  std::size_t size_of_local_answer(std::size_t size) {
    const std::string answer =
        concat("HTTP/1.1 200 OK\r\nContent-Length: ", size, "\r\n\r\n", std::string(size, 'x'));
    std::pair<Fd, Fd> ends = make_socket_pair();
    const int server = ends.second.get();
    set_blocking(server, true);
    const std::jthread answering([server, &answer] { write_blocking(server, answer); });

    net::LocalHttp client(std::move(ends.first));
    return host.run(client.ask("GET", "/")).body.size();
  }

  // For a client that hangs up within its first line.
  egress::Opening::Kind kind_of_opening(std::size_t size) {
    net::Stream client(make_socket_pair().first);
    client.unread() = "GET /";
    client.unread().resize(size, 'x');
    return host.run(egress::read_opening(client, true)).kind;
  }

  core::Host host;
};

TEST_F(SocketLimits, AnAnswerOnAUnixSocket) {
  constexpr std::size_t kLimit = std::size_t{4} << 20;
  EXPECT_EQ(size_of_local_answer(kLimit), std::size_t{4} << 20);
  EXPECT_THAT(failure_of([this] { size_of_local_answer(kLimit + 1); }), HasSubstr("over 4194304"));
}

TEST_F(SocketLimits, AnOpening) {
  constexpr std::size_t kLimit = std::size_t{128} << 10;
  EXPECT_EQ(kind_of_opening(kLimit), egress::Opening::Kind::kOther);
  EXPECT_EQ(kind_of_opening(kLimit + 1), egress::Opening::Kind::kHttp);
}

TEST_F(SocketLimits, AProgressReport) {
  const std::string most = "a" + std::string(4095, 'x');
  for (const std::string& text : {most, "b" + most}) {
    std::pair<Fd, Fd> ends = make_socket_pair();
    {
      tools::Progress progress(std::move(ends.first));
      progress.report(text);
      progress.flush();
    }
    EXPECT_THAT(read_to_end(ends.second.get()), HasSubstr(concat("\"", most, "\"")));
  }
}

TEST_F(SocketLimits, ACloseReason) {
  const std::string most = std::string(122, 'x') + "y";
  for (const std::string& reason : {most, most + "z"}) {
    http::WebSocket server(http::WebSocket::Role::kServer);
    http::WebSocket client(http::WebSocket::Role::kClient);
    server.close(reason);
    client.feed(server.output());
    EXPECT_EQ(client.failure().value_or(""), most);
  }
}

}  // namespace
}  // namespace cloche
