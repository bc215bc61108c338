// The `collector` plugin: keeps the cache within a budget.
#include <fcntl.h>

#include <algorithm>

#include "cloche/api/images.h"
#include "cloche/cache.h"
#include "cloche/plugin.h"
#include "plugins/cache/collector/collection.h"
#include "plugins/cache/collector/config.schema.h"

namespace cloche::collector {
namespace {

namespace fs = std::filesystem;

constexpr double kMaxGraceSeconds = 60;

// Its time is that of the last pass, by any node. So most of the private ones make none.
constexpr const char* kStampFile = "collected";

class Collector : public Plugin {
 public:
  using Config = collector::Config;
  static constexpr auto kNeeds = interfaces(api::images::kInterface);

  Collector(const api::Setup& setup, const Config& config)
      : config_(config), cache_dir_(setup.cache_dir) {}

  Task<> ready() override {
    tasks().spawn(keep_collecting());
    co_return;
  }

 private:
  Task<> keep_collecting() {
    const Duration interval = seconds(config_.interval_seconds);
    std::error_code never;
    const fs::file_time_type last = fs::last_write_time(cache_dir_ / kStampFile, never);
    if (!never && fs::file_time_type::clock::now() - last < interval) {
      co_await sleep_for(interval);
    }

    while (true) {
      co_await quietly(collect_once());
      co_await sleep_for(interval);
    }
  }

  Task<> collect_once() {
    Budget budget{.max_bytes = config_.cache_mb << 20,
                  .max_unused = config_.max_unused_days * std::chrono::days(1),
                  .grace = seconds(std::min(kMaxGraceSeconds, config_.interval_seconds))};
    const api::ImageDigests named = co_await call(api::images::kNamed, kNothing);
    for (const std::string& digest : named.digests) {
      budget.named_images.insert(digest.substr(digest.find(':') + 1));
    }

    Collected collected;
    const auto pass = [&] {
      const Fd stamp(
          ::open((cache_dir_ / kStampFile).c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600));
      note_use(cache_dir_ / kStampFile);
      collected = collect(cache_dir_, budget);
    };
    co_await blocking(pass);

    if (collected.entries > 0) {
      log(CLOCHE_LOG_INFO, "removed ", collected.entries, " entries of ", collected.bytes >> 20,
          " MiB from the cache, which leaves ", collected.bytes_left >> 20, " MiB");
    }
  }

  Config config_;
  Path cache_dir_;
};

}  // namespace
}  // namespace cloche::collector

CLOCHE_PLUGIN(cloche::collector::Collector);
