// Limits on what an object in S3 may claim to hold.
#include "plugins/stores/s3/packing.h"

#include "tests/unit/support.h"

namespace cloche::s3 {
namespace {

constexpr std::int64_t kFiveTebibytes = std::int64_t{5} << 40;
constexpr std::int64_t kPaddedIndexBytes = 200;

// It has one file, which has data up to `end`. The file that this makes is a hole.
Packing object_with(std::int64_t file_size, std::int64_t end) {
  std::string index = concat(R"({"files": {"disk": {"checksum": "", "size": )", file_size,
                             R"(, "extents": [0, )", end, "]}}}");
  index.resize(kPaddedIndexBytes, ' ');

  const ScratchFolder folder;
  return Packing::into_folder(folder.path(), index);
}

std::int64_t size_of_object(std::int64_t file_size, std::int64_t end) {
  return object_with(file_size, end).size();
}

TEST(PackingLimits, AnIndex) {
  EXPECT_EQ(Packing::index_bytes("cloche-s3 1 268435456"), std::int64_t{256} << 20);
  EXPECT_THAT(failure_of([] { Packing::index_bytes("cloche-s3 1 268435457"); }),
              HasSubstr("its index has"));
}

TEST(PackingLimits, AFile) {
  EXPECT_EQ(size_of_object(kFiveTebibytes, 1), kPreambleBytes + kPaddedIndexBytes + 1);
  EXPECT_THAT(failure_of([] { size_of_object(kFiveTebibytes + 1, 1); }), HasSubstr("do not fit"));
}

TEST(PackingLimits, AnObject) {
  constexpr std::int64_t kRoom = kFiveTebibytes - kPreambleBytes - kPaddedIndexBytes;
  EXPECT_EQ(size_of_object(kFiveTebibytes, kRoom), kFiveTebibytes);
  EXPECT_THAT(failure_of([] { size_of_object(kFiveTebibytes, kRoom + 1); }),
              HasSubstr("larger than an object can be"));
}

TEST(PackingLimits, Parts) {
  constexpr std::int64_t kPart = std::int64_t{5} << 20;
  constexpr std::int64_t kRoom = (10'000 * kPart) - kPreambleBytes - kPaddedIndexBytes;
  EXPECT_EQ(object_with(kFiveTebibytes, kRoom).part_bytes(kPart), kPart);
  EXPECT_EQ(object_with(kFiveTebibytes, kRoom + 1).part_bytes(kPart), kPart + 1);
}

}  // namespace
}  // namespace cloche::s3
