#include "guest/daemon/egress/names.h"

#include <arpa/inet.h>

#include <cstring>
#include <memory>

#include "tests/unit/support.h"

namespace cloche::guest {
namespace {

using namespace std::string_view_literals;

constexpr auto kQuery = "\x12\x34\1\0\0\1\0\0\0\0\0\0\3Api\4test\0\0\1\0\1"sv;

TEST(Names, AnAnswerLeadsBackToItsName) {
  const auto names = std::make_unique<Names>();
  const std::string reply = answer_query(kQuery, *names).value_or("none");

  std::uint32_t address = 0;
  std::memcpy(&address, &reply[reply.size() - sizeof address], sizeof address);
  EXPECT_EQ(names->name_at(ntohl(address)), "api.test");
  EXPECT_EQ(names->name_at(ntohl(address) + 1), "");
  EXPECT_EQ(answer_query(kQuery, *names), reply);
}

TEST(Names, AQueryThatIsCutAnywhereGetsNoAnswer) {
  const auto names = std::make_unique<Names>();
  for (std::size_t size = 0; size < kQuery.size(); ++size) {
    EXPECT_FALSE(answer_query(kQuery.substr(0, size), *names)) << size;
  }
}

}  // namespace
}  // namespace cloche::guest
