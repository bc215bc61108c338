#include "plugins/workbench/git/porcelain.h"

#include "tests/unit/support.h"

namespace cloche::git {
namespace {

using namespace std::string_view_literals;

constexpr auto kStatus =
    "# branch.oid 0123\0# branch.head main\0# branch.upstream origin/main\0# branch.ab +2 -3\0"
    "1 .M N... 100644 100644 100644 aa bb with space\0"
    "2 R. N... 100644 100644 100644 aa bb R100 new\0old\0"
    "? line\nbreak\0"sv;

TEST(Porcelain, AStatusKeepsNamesExactly) {
  const api::GitStatus status = parse_status(kStatus);

  EXPECT_EQ(status.branch, "main");
  EXPECT_EQ(std::pair(status.ahead, status.behind), std::pair(2L, 3L));
  ASSERT_EQ(status.files.size(), 3);
  EXPECT_EQ(status.files[0].path, "with space");
  EXPECT_EQ(status.files[1].old_path, "old");
  EXPECT_EQ(status.files[2].path, "line\nbreak");
}

TEST(Porcelain, OutputThatIsCutAnywhereInventsNoFile) {
  for (std::size_t size = 0; size < kStatus.size(); ++size) {
    const std::string_view cut = kStatus.substr(0, size);
    EXPECT_LE(parse_status(cut).files.size(), 3);
    EXPECT_THAT(parse_branches(cut), testing::IsEmpty());
    EXPECT_FALSE(parse_push(cut));
  }
}

TEST(Porcelain, ADiffListsEachFileOnce) {
  const auto files = parse_numstat(
      "0\t0\tclash\0"
      "4\t0\tclash\0"
      "-\t-\t\0old.png\0new.png\0"sv);

  ASSERT_EQ(files.size(), 2);
  EXPECT_EQ(files[0].additions, 4);
  EXPECT_TRUE(files[1].binary);
  EXPECT_EQ(files[1].old_path, "old.png");
}

}  // namespace
}  // namespace cloche::git
