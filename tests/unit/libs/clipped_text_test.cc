#include "cloche/clipped_text.h"

#include "cloche/json_writer.h"
#include "tests/unit/support.h"

namespace cloche {
namespace {

constexpr std::size_t kLimit = 1000;

ClippedText clip(std::string_view bytes, std::size_t step) {
  ClippedText text(kLimit);
  for (std::size_t offset = 0; offset < bytes.size(); offset += step) {
    text.append(bytes.substr(offset, step));
  }
  return text;
}

TEST(ClippedText, KeepsEverythingUpToTheLimit) {
  const std::string bytes = random_bytes(kLimit);
  EXPECT_EQ(clip(bytes, 7).text(), bytes);
  EXPECT_FALSE(clip(bytes, 7).is_clipped());
  EXPECT_TRUE(clip(bytes + "x", 7).is_clipped());
}

TEST(ClippedText, KeepsHeadAndTailAndCountsWhatItCut) {
  for (const std::size_t step : {1, 333, 100'000}) {
    const std::string text = clip("head" + std::string(49'992, '.') + "tail", step).text();
    EXPECT_LE(text.size(), kLimit);
    EXPECT_THAT(
        text, AllOf(StartsWith("head"), EndsWith("tail"), HasSubstr("[... 49064 bytes cut ...]")));
  }
}

TEST(ClippedText, CutsNoCharacterInTwo) {
  for (std::string bytes : {"", "a", "ab", "abc"}) {
    const std::string padding = bytes;
    for (int count = 0; count < 1000; ++count) {
      bytes += "\U0001F600";
    }
    EXPECT_TRUE(is_utf8(clip(bytes + padding, 64).text()));
  }
}

}  // namespace
}  // namespace cloche
