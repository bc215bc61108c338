#include "libs/http/websocket.h"

#include "tests/unit/support.h"

namespace cloche::http {
namespace {

using Kind = WebSocket::Kind;

class WebSockets : public testing::Test {
 protected:
  void deliver() {
    server.feed(std::exchange(client.output(), ""));
    client.feed(std::exchange(server.output(), ""));
  }

  WebSocket client{WebSocket::Role::kClient};
  WebSocket server{WebSocket::Role::kServer};
};

TEST_F(WebSockets, AMessageAtTheLimitArrives) {
  client.send(Kind::kBinary, std::string(kMaxWebSocketMessage, 'x'));
  deliver();

  EXPECT_EQ(server.next().value_or(WebSocket::Message()).bytes.size(), kMaxWebSocketMessage);
  EXPECT_FALSE(server.is_closed());
}

TEST_F(WebSockets, OneOverTheLimitClosesBothEnds) {
  client.send(Kind::kBinary, std::string(kMaxWebSocketMessage + 1, 'x'));
  deliver();

  EXPECT_FALSE(server.next());
  EXPECT_TRUE(server.is_closed());
  EXPECT_TRUE(client.is_closed());
}

TEST_F(WebSockets, AFailureArrivesWithWhatFitsOfItsReason) {
  server.close("it broke " + std::string(200, 'x'));
  deliver();

  EXPECT_THAT(client.failure(), testing::Optional(StartsWith("it broke xxx")));
}

}  // namespace
}  // namespace cloche::http
