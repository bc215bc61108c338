#include "libs/layers/layers.h"

#include <sys/stat.h>
#include <unistd.h>

#include "api/layer.pb.h"
#include "libs/frames/frames.h"
#include "libs/tree/walk.h"
#include "tests/unit/support.h"

namespace cloche::layers {
namespace {

namespace fs = std::filesystem;

std::string packed(const Path& folder, const Packing& how = {}) {
  std::string archive;
  pack_layer(folder, [&archive](std::string_view bytes) { archive += bytes; }, how);
  return archive;
}

// A few bytes at a time.
void unpack(std::string_view archive, const Path& folder, const Unpacking& how = {}) {
  const tree::Source source = [&archive] {
    const std::string_view piece = archive.substr(0, 7);
    archive.remove_prefix(piece.size());
    return piece;
  };
  unpack_layer(source, folder, how);
}

std::string entry(std::uint32_t depth, const std::string& name, mode_t mode,
                  const std::string& link_target = "") {
  wire::LayerEntry entry;
  entry.set_depth(depth);
  entry.set_name(name);
  entry.set_mode(mode);
  entry.set_uid(::geteuid());
  entry.set_gid(::getegid());
  entry.set_link_target(link_target);
  return encode_frame(FrameKind::kMessage, entry.SerializeAsString());
}

void make_image(const Path& root) {
  for (const char* name : {"same/deep/file", "moved/file", "replaced/file", "replaced/own",
                           "gone/file", "mount/file"}) {
    fs::create_directories((root / name).parent_path());
    write_new_file(root / name, name);
  }
}

std::vector<std::string> content_of(const Path& root) {
  std::vector<std::string> lines;
  tree::walk(root, {.visit = [&lines](const tree::Entry& found) {
               if (S_ISREG(found.status.st_mode)) {
                 lines.push_back(concat(found.relative, "=", read_file(found.path)));
               }
               return tree::Step::kEnter;
             }});
  return lines;
}

// No ctime is late enough, so the index alone must tell.
TEST(Layers, ABaselineFindsWhatHasGoneOrCameWithARenamedFolder) {
  const ScratchFolder parent;
  const ScratchFolder child;
  make_image(parent.path());
  make_image(child.path());
  std::string index;
  tree::walk(parent.path(), {.visit = [&index](const tree::Entry& found) {
               index += index_record(found.relative, found.status);
               return tree::Step::kEnter;
             }});

  fs::remove_all(parent / "gone");
  fs::remove_all(parent / "replaced");
  fs::rename(parent / "moved", parent / "replaced");
  write_new_file(parent / "mount/new", "not the child's");

  Baseline baseline(index, {.tv_sec = INT32_MAX});
  const std::string archive = packed(parent.path(), {.baseline = &baseline});
  EXPECT_THAT(archive, testing::Not(HasSubstr("same")));

  unpack(archive, child.path(),
         {.excludes = [](std::string_view path) { return path == "mount"; }, .merges = true});
  EXPECT_THAT(content_of(child.path()),
              ElementsAre("mount/file=mount/file", "replaced/file=moved/file",
                          "same/deep/file=same/deep/file"));
}

TEST(Layers, ACopyKeepsLinksModesTimesAndHoles) {
  const ScratchFolder from;
  const ScratchFolder to;
  fs::create_directories(from / "a/b");
  write_new_file(from / "a/b/\xff\n", "content");
  fs::resize_file(from / "a/b/\xff\n", std::uintmax_t{5} << 30U);
  fs::create_hard_link(from / "a/b/\xff\n", from / "twin");
  fs::create_symlink("../nowhere", from / "a/link");
  fs::permissions(from / "a/b", fs::perms::owner_all | fs::perms::sticky_bit);

  const std::string archive = packed(from.path());
  unpack(archive, to.path());

  EXPECT_LT(archive.size(), 1 << 20);
  EXPECT_TRUE(fs::equivalent(to / "twin", to / "a/b/\xff\n"));
  EXPECT_EQ(fs::file_size(to / "twin"), fs::file_size(from / "twin"));
  EXPECT_EQ(fs::read_symlink(to / "a/link"), "../nowhere");
  EXPECT_EQ(fs::status(to / "a/b").permissions(), fs::status(from / "a/b").permissions());
  EXPECT_EQ(fs::last_write_time(to / "a"), fs::last_write_time(from / "a"));
}

// These bytes stand for what users have stored, and must never be changed.
TEST(Layers, OneOfVersion1Opens) {
  const ScratchFolder to;
  const std::string root = from_hex("040000000118ed8301");
  const std::string file = from_hex(
      "0b00000001"
      "0801"
      "120161"
      "18a48302"
      "4006");
  const std::string extent = from_hex(
      "0a00000002"
      "0400000000000000"
      "6869");
  if (::geteuid() != 0) {
    GTEST_SKIP() << "its files belong to root";
  }

  unpack(root + file + extent + from_hex("0000000004"), to.path());
  EXPECT_EQ(read_file(to / "a"), std::string("\0\0\0\0hi", 6));
  EXPECT_EQ(fs::status(to / "a").permissions(), fs::perms{0644});
}

TEST(Layers, OneThatIsCutShortIsRefused) {
  const ScratchFolder from;
  const ScratchFolder to;
  write_new_file(from / "file", "content");
  const std::string archive = packed(from.path());

  EXPECT_THAT(
      failure_of([&] { unpack(archive.substr(0, archive.size() - kFrameHeaderSize), to.path()); }),
      HasSubstr("cut short"));
}

TEST(Layers, NothingIsMadeOutsideTheFolder) {
  const ScratchFolder outside;
  const std::string link = entry(1, "way", S_IFLNK, outside.path());
  for (const std::string& rest :
       {entry(1, "../escaped", S_IFREG), entry(1, "..", S_IFDIR) + entry(2, "escaped", S_IFREG),
        link + entry(2, "escaped", S_IFREG),
        link + entry(1, "way", S_IFDIR) + entry(2, "escaped", S_IFREG)}) {
    const Path target = outside / "target";
    fs::create_directory(target);
    const std::string archive = entry(0, "", S_IFDIR | 0700) + rest + encode_frame(FrameKind::kEnd);

    EXPECT_ANY_THROW(unpack(archive, target));
    EXPECT_FALSE(fs::exists(outside / "escaped"));
    remove_tree(target);
  }
}

}  // namespace
}  // namespace cloche::layers
