#include "sdk/cli/escape.h"

#include "tests/unit/support.h"

namespace cloche::cli {
namespace {

TEST(Escape, OtherTildesAreTyped) {
  Escape escape;
  EXPECT_EQ(escape.filter("~/bin\rls ~.\r~~."), "~/bin\rls ~.\r~.");
  EXPECT_FALSE(escape.asks_to_leave());
}

TEST(Escape, ItMayComeAKeyAtATime) {
  Escape escape;
  EXPECT_EQ(escape.filter("ls\r~"), "ls\r");
  EXPECT_EQ(escape.filter("."), "");
  EXPECT_TRUE(escape.asks_to_leave());
}

}  // namespace
}  // namespace cloche::cli
