// The suite `boot`: a cold boot with the tuned kernel, against one with the distribution's.
#include <cstdlib>

#include "bench/memory.h"
#include "bench/scenarios.h"
#include "bench/scratch.h"
#include "bench/test_node.h"
#include "plugins/backends/microvm/boot_line.h"

namespace cloche::bench {
namespace {

constexpr const char* kCacheVariable = "CLOCHE_CACHE_DIR";

// Without a pool there is no golden, so every create boots.
class BootingNode {
 public:
  BootingNode(const Path& cache, std::string_view kernel)
      : time{.name = concat("cold boot, ", kernel)},
        memory{.name = concat("memory touched, ", kernel), .unit = "MiB"} {
    const Path usual = default_cache_dir();
    ::setenv(kCacheVariable, cache.c_str(), 1);
    const RawJson off{.text = R"({"enabled": false})"};
    node_.emplace("microvm", off.text, std::map<std::string, RawJson>{{"collector", off}});
    ::setenv(kCacheVariable, usual.c_str(), 1);
  }

  // Prepares what is missing in the cache.
  void rehearse(Report& report) {
    note_accelerator(report, decode<api::Sandbox>(node_->create()));
    node_->delete_all();
  }

  void boot() {
    time.time([this] { node_->create(); });
    memory.samples.push_back(guest_mebibytes(node_->machines().at(0).back()));
    node_->delete_all();
  }

  Series time;
  Series memory;

 private:
  std::optional<TestNode> node_;
};

}  // namespace

void measure_boots(const std::string& backend, Plan plan, Report& report) {
  const Path cache = default_cache_dir();
  const std::string release =
      try_read_file(cache / microvm::kKernelFolder / "release").value_or("");
  if (release.find("-cloche-") == std::string::npos) {
    throw Error(Code::kUnsupported, "it needs the tuned kernel, which guest/kernel/build makes");
  }
  BootingNode tuned(cache, "tuned kernel");
  tuned.rehearse(report);

  // A cache with the same images, and no kernel yet.
  const Scratch scratch;
  make_private_dirs(scratch / "cache");
  std::filesystem::create_directory_symlink(cache / "images", scratch / "cache/images");
  BootingNode usual(scratch / "cache", "distribution's kernel");
  usual.rehearse(report);

  repeat(plan.rounds, [&] {
    tuned.boot();
    usual.boot();
  });
  report.results.push_back(compare(backend, tuned.time, &usual.time, 1.0 / 3));
  report.results.push_back(compare(backend, tuned.memory, &usual.memory, 0.5));
}

}  // namespace cloche::bench
