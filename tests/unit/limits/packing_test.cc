// Limits on what an object in S3 may claim to hold.
#include "plugins/stores/s3/packing.h"

#include "tests/unit/support.h"

namespace cloche::s3 {
namespace {

constexpr std::int64_t kFiveTebibytes = std::int64_t{5} << 40;
constexpr std::int64_t kPaddedIndexBytes = 200;

// Of an object with one file, which has data up to `end`. The file that this makes is a hole.
std::int64_t size_of_object(std::int64_t file_size, std::int64_t end) {
  std::string index = concat(R"({"files": {"disk": {"checksum": "", "size": )", file_size,
                             R"(, "extents": [0, )", end, "]}}}");
  index.resize(kPaddedIndexBytes, ' ');

  const ScratchFolder folder;
  return Packing::into_folder(folder.path(), index).size();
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

}  // namespace
}  // namespace cloche::s3
