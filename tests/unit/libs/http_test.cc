#include "libs/http/parser.h"
#include "libs/http/target.h"
#include "libs/http/tcp.h"
#include "tests/unit/support.h"

namespace cloche::http {
namespace {

// "METHOD TARGET BODY" for each request in `bytes`, fed at most `step` at a time.
std::vector<std::string> requests_in(std::string_view bytes, std::size_t step = SIZE_MAX) {
  Parser parser(Direction::kRequests);
  parser.begin_message();
  std::vector<std::string> requests;
  std::string body;

  while (true) {
    const Head* head = parser.head();
    const std::string_view piece = head != nullptr ? parser.body() : "";
    body += piece;

    if (head != nullptr && parser.message_ended()) {
      requests.push_back(concat(head->method, " ", head->target, " ", std::exchange(body, "")));
      parser.begin_message();
    } else if (piece.empty() && bytes.empty()) {
      return requests;
    } else if (piece.empty()) {
      const std::span<char> space = parser.space();
      const std::size_t size = bytes.copy(space.data(), std::min(step, space.size()));
      bytes.remove_prefix(size);
      parser.filled(size);
    }
  }
}

std::string head_of_size(std::size_t size) {
  const std::string_view start = "GET / HTTP/1.1\r\nPad: ";
  return concat(start, std::string(size - start.size() - 4, 'x'), "\r\n\r\n");
}

TEST(Http, PipelinedRequestsSurviveAnySplitting) {
  const std::string bytes = format_head("PUT /a HTTP/1.1", {}, std::nullopt) + format_chunk("one") +
                            format_chunk("two") + format_chunk("") +
                            format_head("POST /b HTTP/1.1", {}, 2) + "ok";
  for (const std::size_t step : {1, 5, 1000}) {
    EXPECT_THAT(requests_in(bytes, step), ElementsAre("PUT /a onetwo", "POST /b ok"));
  }
}

TEST(Http, TheHeadIsLimitedHoweverItArrives) {
  for (const std::size_t step : {100, 100'000}) {
    EXPECT_EQ(requests_in(head_of_size(kMaxHeadBytes), step).size(), 1);
    EXPECT_THAT(failure_of([&] { requests_in(head_of_size(kMaxHeadBytes + 1), step); }),
                StartsWith("too_large"));
  }
}

TEST(Http, AmbiguousFramingIsRefused) {
  for (const char* fields :
       {"Content-Length: 1\r\nContent-Length: 2", "Content-Length: 1\r\nTransfer-Encoding: chunked",
        "Transfer-Encoding: gzip", "Content-Length: -1"}) {
    EXPECT_THAT(failure_of([&] { requests_in(concat("POST / HTTP/1.1\r\n", fields, "\r\n\r\n")); }),
                StartsWith("invalid_argument"))
        << fields;
  }
}

TEST(Http, AValueCannotAddAHeader) {
  EXPECT_THAT(failure_of([] { format_head("GET / HTTP/1.1", {{"A", "b\r\nC: d"}}, 0); }),
              HasSubstr("line break"));
}

TEST(Http, TargetsAreDecoded) {
  const Target target = parse_target("/v1/a%2Fb?path=/x+y%2Bz&label=k=v&");
  EXPECT_THAT(target.segments, ElementsAre("v1", "a/b"));
  EXPECT_THAT(target.query, ElementsAre(std::pair("path", "/x y+z"), std::pair("label", "k=v")));
  EXPECT_THAT(failure_of([] { parse_target("/%zz"); }), StartsWith("invalid_argument"));
}

TEST(Http, OnlyLoopbackIsLoopback) {
  for (const char* host : {"127.0.0.1", "127.9.9.9", "::1", "localhost"}) {
    EXPECT_TRUE(is_loopback(host)) << host;
  }
  for (const char* host : {"0.0.0.0", "::", "128.0.0.1", "127.0.0.1.example.com"}) {
    EXPECT_FALSE(is_loopback(host)) << host;
  }
}

}  // namespace
}  // namespace cloche::http
