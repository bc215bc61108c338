// cloche-tar: moves a tree between the cache and descriptor 3. It is a program so that the node
// never opens a sandbox's archive, and can end the work by killing it.
//
//   cloche-tar pack FOLDER
//   cloche-tar unpack FOLDER MAX_BYTES
#include <sys/stat.h>

#include <cstdio>
#include <span>

#include "cloche/error.h"
#include "libs/tree/tar.h"

namespace cloche {
namespace {

constexpr int kStream = 3;
constexpr std::int64_t kBytesPerEntry = 4096;

void unpack(const Path& folder, std::int64_t max_bytes) {
  std::string buffer(kBulkChunkSize, '\0');
  const tree::Source source = [&buffer] {
    return std::string_view(buffer).substr(0, read_blocking(kStream, buffer));
  };
  const tree::Progress bound = [max_bytes](const tree::Size& size) {
    if (size.bytes > max_bytes || size.entries > max_bytes / kBytesPerEntry) {
      throw Error(Code::kTooLarge, "it is larger than the whole cache, plugins.python.cache_mb");
    }
  };

  // Any user of a sandbox may read it. On the host, the cache's own folder is closed.
  ::umask(022);
  tree::unpack(source, folder, tree::Trust::kSandbox, bound);
}

void run(std::span<char*> arguments) {
  set_blocking(kStream, true);
  if (arguments.size() == 3 && arguments[1] == std::string_view("pack")) {
    tree::pack(arguments[2], [](std::string_view piece) { write_blocking(kStream, piece); });
  } else if (arguments.size() == 4 && arguments[1] == std::string_view("unpack")) {
    unpack(arguments[2], parse_integer(arguments[3]).value_or(0));
  } else {
    throw Error(Code::kInvalidArgument, "only the python plugin starts this program");
  }
}

}  // namespace
}  // namespace cloche

int main(int argc, char** argv) {
  try {
    cloche::run({argv, static_cast<std::size_t>(argc)});
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
