#include <fcntl.h>
#include <zlib.h>

#include "libs/tree/gunzip.h"
#include "libs/tree/tree_draft.h"
#include "tests/unit/support.h"

namespace cloche::tree {
namespace {

namespace fs = std::filesystem;

constexpr Attributes kPlain{.mode = 0644, .modified = {}};

Source in_pieces(std::string_view bytes, std::size_t size) {
  return [bytes, size]() mutable {
    const std::string_view piece = bytes.substr(0, size);
    bytes.remove_prefix(piece.size());
    return piece;
  };
}

class Trees : public testing::Test {
 protected:
  Trees() {
    fs::create_directories(folder / "source/inner");
    replace_file(folder / "source/inner/file", "content");
    fs::create_symlink("inner", folder / "source/link");
    pack(folder / "source", [this](std::string_view bytes) { archive += bytes; });
  }

  [[nodiscard]] std::string compressed() const {
    gzFile file = ::gzopen((folder / "archive.gz").c_str(), "w");
    ::gzwrite(file, archive.data(), archive.size());
    ::gzclose(file);
    return read_file(folder / "archive.gz");
  }

  ScratchFolder folder;
  std::string archive;
};

TEST_F(Trees, OneArrivesWholeHoweverItsBytesAreSplit) {
  for (const std::string& bytes : {archive, compressed(), compressed() + std::string(99, '\0')}) {
    for (const std::size_t size : {1, 511, 100'000}) {
      const Path target = folder / random_name();
      EXPECT_EQ(unpack(in_pieces(bytes, size), target, Trust::kCaller).entries, 3);
      EXPECT_EQ(read_file(target / "link/file"), "content");
    }
  }
}

TEST_F(Trees, OneThatIsCutShortLeavesNoTrace) {
  fs::create_directory(folder / "parent");
  const std::string without_end_mark = archive.substr(0, archive.size() - 1024);
  const std::string without_checksum = compressed().substr(0, compressed().size() - 1);

  for (const std::string& whole : {without_end_mark, without_checksum}) {
    for (std::size_t size = whole.size() % 64; size <= whole.size(); size += 64) {
      const Source source = in_pieces(std::string_view(whole).substr(0, size), 1000);
      EXPECT_THAT(failure_of([&] { unpack(source, folder / "parent/a/b", Trust::kCaller); }),
                  StartsWith("invalid_argument"))
          << size;
      EXPECT_TRUE(fs::is_empty(folder / "parent"));
    }
  }
}

TEST_F(Trees, ASandboxMayNotCompress) {
  const std::string bytes = compressed();
  EXPECT_THAT(failure_of([&] { unpack(in_pieces(bytes, 100), folder / "new", Trust::kSandbox); }),
              StartsWith("invalid_argument"));
}

TEST_F(Trees, NoEntryLeadsOutOfTheTarget) {
  TreeDraft draft(folder / "new");
  draft.add_symlink("out", (folder / "source").c_str(), kPlain);

  for (const char* name : {"../escaped", "/escaped", "a/../../escaped", "out/escaped"}) {
    EXPECT_THAT(failure_of([&] { draft.add_file(name); }), StartsWith("invalid_argument")) << name;
  }
  EXPECT_THAT(failure_of([&] { draft.add_hard_link("stolen", "out/inner/file"); }),
              StartsWith("invalid_argument"));
}

TEST_F(Trees, ALinkInTheTargetIsNotFollowed) {
  TreeDraft draft(folder / "source");
  draft.add_file("link/file");

  EXPECT_THAT(failure_of([&] { draft.commit(); }), StartsWith("conflict"));
  EXPECT_EQ(read_file(folder / "source/inner/file"), "content");
}

}  // namespace
}  // namespace cloche::tree
