#include "guest/daemon/jobs/log.h"

#include "tests/unit/support.h"

namespace cloche::guest {
namespace {

void fill(Log& log, std::size_t bytes) {
  const std::string piece(1024, 'x');
  for (std::size_t done = 0; done < bytes; done += piece.size()) {
    log.append(FrameKind::kData, piece);
  }
}

TEST(Log, BothStreamsShareOneRunOfOffsets) {
  Log log;
  log.append(FrameKind::kData, "out");
  log.append(FrameKind::kErrorOutput, "err");

  EXPECT_EQ(log.read(1).payload, "ut");
  EXPECT_EQ(log.read(3).kind, FrameKind::kErrorOutput);
  EXPECT_EQ(log.end(), 6);
}

TEST(Log, ItKeepsAllUpToItsSizeAndLittleMore) {
  Log log;
  fill(log, kLogBytes);
  EXPECT_TRUE(log.trim(log.end()));
  EXPECT_EQ(log.begin(), 0);

  fill(log, 2 * kLogBytes);
  EXPECT_TRUE(log.trim(log.end()));
  EXPECT_GE(log.end() - log.begin(), kLogBytes);
  EXPECT_LT(log.end() - log.begin(), kLogBytes + kLogBytes / 8);
}

TEST(Log, WhatAReaderNeedsStays) {
  Log log;
  fill(log, 2 * kLogBytes);

  EXPECT_FALSE(log.trim(10));
  EXPECT_EQ(log.begin(), 0);
}

}  // namespace
}  // namespace cloche::guest
