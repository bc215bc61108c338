#include "sdk/cli/values.h"

#include "tests/unit/support.h"

namespace cloche::cli {
namespace {

TEST(Values, SizesAsPeopleTypeThem) {
  for (const char* text : {"512", "512M", "512mb", " 512 MiB", "0.5G", "0.5Gi"}) {
    EXPECT_EQ(parse_megabytes(text, "--memory"), 512) << text;
  }
  for (const char* text : {"M", "-1", "12 parsecs", "nan", "1e99"}) {
    EXPECT_THAT(failure_of([&] { parse_megabytes(text, "--memory"); }),
                HasSubstr("--memory takes a size"))
        << text;
  }
}

TEST(Values, TimesAsPeopleTypeThem) {
  for (const char* text : {"90", "90s", "1.5m", "0.025H"}) {
    EXPECT_DOUBLE_EQ(parse_seconds(text, "--ttl"), 90) << text;
  }
}

TEST(Values, APairSplitsAtItsFirstEqualsSign) {
  EXPECT_EQ(parse_pairs({"A=b=c", "EMPTY="}, "--env"), (Labels{{"A", "b=c"}, {"EMPTY", ""}}));
  EXPECT_THAT(failure_of([] { parse_pairs({"A"}, "--env"); }), HasSubstr("--env takes NAME=VALUE"));
}

}  // namespace
}  // namespace cloche::cli
