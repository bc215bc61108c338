#include "plugins/backends/namespace/saved_layer.h"

#include <fcntl.h>

#include "cloche/api/guest.h"
#include "cloche/call.h"
#include "cloche/concurrency.h"
#include "cloche/stream.h"
#include "libs/validation/validation.h"

namespace cloche::namespace_backend {
namespace {

constexpr auto kPatience = std::chrono::seconds(60);
constexpr std::size_t kBatchBytes = std::size_t{1} << 20;

// Names and attributes take no room on a tmpfs, but do in an archive.
constexpr std::int64_t kSpareMb = 256;

Task<> pour(const Fd& source, const Path& path, std::size_t most) {
  const Fd file = open_file(path, O_WRONLY | O_CREAT | O_EXCL);
  StreamBuffer buffer;
  std::string batch;
  const auto write = [&] {
    try {
      write_blocking(file.get(), batch);
    } catch (const Error& error) {
      throw Error::os(error.os_error(), concat("write ", path));
    }
  };

  std::size_t total = 0;
  for (bool more = true; more;) {
    const std::string_view piece = co_await within(
        kPatience, "the guest has stopped sending its disk", buffer.read(source.get()));
    total += piece.size();
    validate_size(total, most, "the guest's archive of its disk");

    more = !piece.empty();
    if (batch.append(piece).size() >= kBatchBytes || !more) {
      co_await blocking(write);
      batch.clear();
    }
  }
}

}  // namespace

Task<> save_layer(api::Machine machine, Path file) {
  Fds theirs;
  const Fd source = open_channel(theirs);
  const api::Layer layer{.channel = machine.channel};
  co_await all_of(discard(call(api::guest::kPack, layer, std::move(theirs))),
                  pour(source, file, (2 * machine.disk_mb + kSpareMb) << 20));
}

}  // namespace cloche::namespace_backend
