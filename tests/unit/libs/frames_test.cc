#include "libs/frames/frames.h"

#include "tests/unit/support.h"

namespace cloche {
namespace {

// The payloads in `bytes`, fed at most `step` at a time.
std::vector<std::string> payloads_in(std::string_view bytes, std::size_t step) {
  FrameDecoder decoder;
  std::vector<std::string> payloads;
  while (!bytes.empty()) {
    const std::span<char> space = decoder.space();
    const std::size_t size = bytes.copy(space.data(), std::min(step, space.size()));
    bytes.remove_prefix(size);
    decoder.filled(size);
    while (const auto frame = decoder.next()) {
      payloads.emplace_back(frame->payload);
    }
  }
  return payloads;
}

TEST(Frames, SurviveAnySplitting) {
  const std::string large = random_bytes(10'000);
  const std::string bytes = encode_frame(FrameKind::kData, "one") + encode_frame(FrameKind::kEnd) +
                            encode_frame(FrameKind::kData, large);
  for (const std::size_t step : {1, 7, 4096, 100'000}) {
    EXPECT_THAT(payloads_in(bytes, step), ElementsAre("one", "", large));
  }
}

TEST(Frames, TheLargestPassesAndOneMoreByteIsRefusedFromTheHeaderAlone) {
  const std::string largest(kMaxFramePayload, 'x');
  EXPECT_EQ(payloads_in(encode_frame(FrameKind::kData, largest), SIZE_MAX).at(0).size(),
            largest.size());

  const std::string header = encode_frame(FrameKind::kData, largest + "x").substr(0, 5);
  EXPECT_THAT(failure_of([&] { payloads_in(header, 5); }), HasSubstr("the limit is 1048576"));
}

TEST(Frames, AnUnknownKindIsRefused) {
  EXPECT_THAT(failure_of([] { payloads_in(std::string(5, '\0'), 5); }),
              HasSubstr("unknown kind 0"));
}

}  // namespace
}  // namespace cloche
