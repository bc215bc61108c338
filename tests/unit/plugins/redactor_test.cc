#include "libs/http/websocket.h"
#include "plugins/egress/proxy/websocket_redactor.h"
#include "tests/unit/support.h"

namespace cloche::egress {
namespace {

using namespace std::string_view_literals;

TEST(Redactor, ASecretIsBlankedWhereverThePiecesEnd) {
  constexpr std::string_view kText = "sesecret, c2VjcmV0 and sec";
  for (std::size_t size = 1; size <= kText.size(); ++size) {
    Redactor redactor({"secret", "c2VjcmV0"});
    std::string result;
    for (std::size_t begin = 0; begin < kText.size(); begin += size) {
      result += redactor.pass(kText.substr(begin, size), begin + size >= kText.size());
    }
    EXPECT_EQ(result, "se******, ******** and sec") << size;
  }
}

TEST(Redactor, OnlyWhatCouldBeginASecretWaits) {
  Redactor redactor({"secret"});
  EXPECT_EQ(redactor.pass("data: 1\n\n", false), "data: 1\n\n");
  EXPECT_EQ(redactor.pass("a sec", false), "a ");
}

TEST(Redactor, AWebSocketMessageIsBlankedAcrossFragmentsAndEndsAtOnce) {
  constexpr auto kFrames =
      "\x01\x05my se\x89\x00\x00\x00\x80\x06"
      "cret s"sv;
  WebSocketRedactor redactor(Redactor({"secret"}));
  http::WebSocket client(http::WebSocket::Role::kClient);

  for (const char byte : kFrames) {
    client.feed(redactor.pass({&byte, 1}));
  }
  EXPECT_EQ(client.next().value_or(http::WebSocket::Message()).bytes, "my ****** s");
}

TEST(Redactor, ACompressedFrameIsRefused) {
  WebSocketRedactor redactor(Redactor({"secret"}));
  EXPECT_THAT(failure_of([&] { redactor.pass("\xC1\x01x"); }), HasSubstr("cannot be checked"));
}

}  // namespace
}  // namespace cloche::egress
