#include <fcntl.h>
#include <unistd.h>

#include "libs/snapshot/checksum.h"
#include "libs/snapshot/seals.h"
#include "tests/unit/support.h"

namespace cloche::snapshot {
namespace {

namespace fs = std::filesystem;

void write_at(const Path& path, off_t offset, std::string_view bytes) {
  const Fd file = open_file(path, O_WRONLY | O_CREAT);
  ASSERT_EQ(::pwrite(file.get(), bytes.data(), bytes.size(), offset), std::ssize(bytes));
}

TEST(Checksums, HolesAndZerosAreTheSameButPlacesAreNot) {
  const ScratchFolder folder;
  write_at(folder / "sparse", 100 * kBlockSize + 7, "data");
  write_at(folder / "dense", 0, std::string(100 * kBlockSize + 7, '\0') + "data");
  write_at(folder / "moved", 101 * kBlockSize + 7, "data");

  EXPECT_EQ(checksum_of(folder / "sparse"), checksum_of(folder / "dense"));
  EXPECT_NE(checksum_of(folder / "sparse"), checksum_of(folder / "moved"));
}

// Stored snapshots have these, so the method can never change. This is XXH3-128 of those 14 bytes.
TEST(Checksums, TheyAreOfTheOffsetAndTheBlock) {
  const ScratchFolder folder;
  write_at(folder / "file", kBlockSize, "cloche");
  EXPECT_EQ(checksum_of(folder / "file"), "5d5712b8e8c8925a5cd61ac9b35969af");
}

class Sealed : public testing::Test {
 protected:
  Sealed() {
    write_at(folder / "memory", off_t{1} << 30, "last page");
    bytes = seals.seal(folder.path(), {.image_digest = "sha256:abc"}, true);
  }

  std::string refusal() {
    return failure_of([this] { seals.verify(folder.path()); });
  }

  ScratchFolder folder;
  Seals seals{"microvm"};
  std::int64_t bytes = 0;
};

TEST_F(Sealed, AnotherNodeOpensItAndItsHolesTakeNoRoom) {
  EXPECT_EQ(Seals("microvm").verify(folder.path()).image_digest, "sha256:abc");
  EXPECT_LT(bytes, 1 << 20);
}

TEST_F(Sealed, OneByteInAHoleIsNoticedThoughTheFileWasSeenBefore) {
  const auto written = fs::last_write_time(folder / "memory");
  write_at(folder / "memory", 12345, "x");
  fs::last_write_time(folder / "memory", written + std::chrono::seconds(1));
  EXPECT_THAT(refusal(), testing::AllOf(StartsWith("conflict"), HasSubstr("wrong checksum")));
}

TEST_F(Sealed, ATruncatedOrMissingFileIsNamed) {
  fs::resize_file(folder / "memory", 1);
  EXPECT_THAT(refusal(), HasSubstr("\"memory\" is truncated"));
  fs::remove(folder / "memory");
  EXPECT_THAT(refusal(), HasSubstr("cannot read its file \"memory\""));
}

TEST_F(Sealed, ANewerVersionIsRefusedWhateverElseItHolds) {
  replace_file(folder / kManifestFile, R"({"version": 2, "files": "of a new form"})");
  EXPECT_THAT(refusal(), HasSubstr("upgrade Cloche"));
}

TEST_F(Sealed, AnotherBackendRefusesIt) {
  EXPECT_THAT(failure_of([this] { Seals("namespace").verify(folder.path()); }),
              HasSubstr("foreign"));
}

}  // namespace
}  // namespace cloche::snapshot
