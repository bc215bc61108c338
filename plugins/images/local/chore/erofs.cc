#include "plugins/images/local/chore/erofs.h"

#include <fcntl.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <array>
#include <utility>

#include "cloche/process.h"
#include "libs/layers/layers.h"
#include "libs/oci/image.h"
#include "libs/tree/walk.h"
#include "plugins/images/local/layout.h"

namespace cloche::images {
namespace {

// mkfs.erofs 1.5 takes one byte less than Linux does.
constexpr std::size_t kLongestName = 254;

constexpr auto kLabel = std::to_array("security.selinux");

// What it has to say, if it fails.
std::optional<std::string> run_tool(const std::vector<std::string>& argv) {
  const Fd complaints = make_memory_file("complaints", "");
  if (Process({.argv = argv, .fds = {-1, -1, complaints.get()}}).wait() == 0) {
    return std::nullopt;
  }
  ::lseek(complaints.get(), 0, SEEK_SET);
  return concat(argv[0], " failed on the image: ", printable(trim(read_to_end(complaints.get()))));
}

tree::Step refuse_long_name(const tree::Entry& entry) {
  if (std::string_view(entry.name).size() > kLongestName) {
    oci::refuse("the image has a name of over ", kLongestName,
                " bytes, which mkfs.erofs cannot store: ", quote(entry.relative));
  }
  return tree::Step::kEnter;
}

// The label that SELinux gives each file is the host's.
bool has_attributes(const Path& path) {
  const bool is_labelled = ::lgetxattr(path.c_str(), kLabel.data(), nullptr, 0) >= 0;
  return std::cmp_greater(::llistxattr(path.c_str(), nullptr, 0), is_labelled ? kLabel.size() : 0);
}

// fsck.erofs 1.5 loses set-id bits and attributes, and copies hard links apart.
bool survives_extraction(const Path& path) {
  struct stat status{};
  check(::lstat(path.c_str(), &status), "examine ", quote(path.native()));
  if (!S_ISREG(status.st_mode)) {
    return !S_ISDIR(status.st_mode);
  }
  return status.st_nlink == 1 && (status.st_mode & (S_ISUID | S_ISGID)) == 0 &&
         !has_attributes(path);
}

}  // namespace

void pack_tree(const Path& image) {
  const Path root = image / kTree;
  if (const auto complaint = run_tool({"mkfs.erofs", "--quiet", image / kErofs, root})) {
    tree::walk(root, {.visit = refuse_long_name});
    oci::refuse(*complaint);
  }

  const Fd remainder = open_file(image / kRemainder, O_WRONLY | O_CREAT | O_EXCL);
  layers::pack_layer(
      root, [&](std::string_view bytes) { write_blocking(remainder.get(), bytes); },
      {.excludes = [&](std::string_view path) { return survives_extraction(root / path); }});
}

void extract_tree(const Path& image) {
  const Path root = image / kTree;
  if (const auto complaint =
          run_tool({"fsck.erofs", concat("--extract=", root), "--preserve", image / kErofs})) {
    oci::refuse(*complaint);
  }

  if (std::filesystem::exists(image / kRemainder)) {
    const Fd remainder = open_file(image / kRemainder, O_RDONLY);
    std::string buffer(kBulkChunkSize, '\0');
    layers::unpack_layer(
        [&] { return std::string_view(buffer).substr(0, read_blocking(remainder.get(), buffer)); },
        root, {.merges = true});
  }
}

}  // namespace cloche::images
