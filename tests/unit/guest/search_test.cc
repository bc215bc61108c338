#include "guest/daemon/files/globs.h"
#include "guest/daemon/files/pattern.h"
#include "tests/unit/support.h"

namespace cloche::guest {
namespace {

bool matches(const char* glob, std::string_view path) {
  wire::FileRequest request;
  request.add_include(glob);
  return Selection(request).includes(path);
}

std::string replaced(std::string_view content, const char* pattern, const char* replacement) {
  wire::FileRequest::Search order;
  order.set_pattern(pattern);
  order.set_replacement(replacement);
  const Pattern compiled(order);

  const Fd file = make_memory_file("text", content);
  Passages passages(file.get(), compiled.reading());
  std::string result;
  while (const auto passage = passages.next()) {
    result += passage->before;
    compiled.replace(*passage, result, [] {});
    result += passage->after;
  }
  return result;
}

TEST(Globs, TheyReadAsInGitignore) {
  EXPECT_TRUE(matches("*.py", "deep/down/a.py"));
  EXPECT_FALSE(matches("*.py", "a.pyc"));
  EXPECT_TRUE(matches("src/**/a.?", "src/a.c"));
  EXPECT_FALSE(matches("src/*.c", "src/lib/a.c"));
  EXPECT_TRUE(matches("*.{c,h}", "a.h"));
  EXPECT_TRUE(matches("build", "build/out/a.o"));
  EXPECT_FALSE(matches("[!a]", "a"));
}

TEST(Replacing, AFileKeepsItsMarkAndItsLineBreaks) {
  EXPECT_EQ(replaced("\xEF\xBB\xBF"
                     "a\r\nb\r\n",
                     "^(.)$", "<\\1>"),
            "\xEF\xBB\xBF<a>\r\n<b>\r\n");
  EXPECT_EQ(replaced("a\r\nb", "b", "b\nc"), "a\r\nb\r\nc");
}

TEST(Replacing, APatternWithALineBreakFitsEitherKind) {
  EXPECT_EQ(replaced("a\nb\nc\n", "(a\\nb)", "\\1!"), "a\nb!\nc\n");
  EXPECT_EQ(replaced("a\r\nb\r\nc\n", "(a\\nb)", "\\1!"), "a\r\nb!\r\nc\n");
}

TEST(Replacing, APatternThatNamesCrSeesIt) {
  EXPECT_EQ(replaced("a\r\nb\r\n", "\\r\\n", "\n"), "a\nb\n");
}

TEST(Replacing, EmptyMatchesAreAsInSed) {
  EXPECT_EQ(replaced("baaac\n", "a*", "-"), "-b-c-\n");
  EXPECT_EQ(replaced("é", "x*", "-"), "-é-");
}

}  // namespace
}  // namespace cloche::guest
