#include "libs/jail/saved_layer.h"

#include <fcntl.h>

#include "cloche/api/guest.h"
#include "cloche/call.h"
#include "cloche/concurrency.h"
#include "cloche/stream.h"
#include "libs/jail/spool.h"

namespace cloche::jail {
namespace {

constexpr auto kPatience = std::chrono::seconds(60);
constexpr std::int64_t kLeastUnpackRate = std::int64_t{1} << 20;  // Bytes a second.

// Names and attributes take no room on a tmpfs, but do in an archive.
constexpr std::int64_t kSpareMb = 256;

Task<> pour(Path path, Fd& sink) {
  const Fd file = open_file(path, O_RDONLY);
  std::string buffer(kBulkChunkSize, '\0');
  std::size_t size = 0;
  const auto read = [&] { size = read_blocking(file.get(), buffer); };
  do {
    co_await blocking(read);
    co_await write_all(sink.get(), std::string_view(buffer).substr(0, size));
  } while (size > 0);
  sink.close();
}

}  // namespace

Task<> save_layer(api::Machine machine, Path snapshot) {
  Fds theirs;
  const Fd source = open_channel(theirs);
  const api::Layer layer{.channel = machine.channel};
  co_await all_of(discard(call(api::guest::kPack, layer, std::move(theirs))),
                  spool(source.get(), snapshot / kLayerFile, (2 * machine.disk_mb + kSpareMb) << 20,
                        "the guest's archive of its disk", kPatience));
}

Task<> restore_layer(api::Channel channel, Path snapshot) {
  Fds theirs;
  Fd sink = open_channel(theirs);
  const api::Layer layer{.channel = std::move(channel)};
  co_await guarded(call(api::guest::kUnpack, layer, std::move(theirs)),
                   pour(snapshot / kLayerFile, sink));
}

Duration time_to_unpack(const Path& snapshot) {
  return std::chrono::seconds(disk_usage(snapshot) / kLeastUnpackRate);
}

}  // namespace cloche::jail
