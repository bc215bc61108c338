// The `namespace` backend: cloche-guest as PID 1 of a jail, on the host's kernel.
#include <fcntl.h>
#include <unistd.h>

#include <algorithm>

#include "cloche/api/guest.h"
#include "cloche/api/images.h"
#include "cloche/sockets.h"
#include "libs/jail/blank_disk.h"
#include "libs/jail/jailed_backend.h"
#include "libs/jail/means.h"
#include "libs/jail/protocol.h"
#include "libs/jail/saved_layer.h"
#include "libs/jail/syscall_filter.h"
#include "plugins/backends/namespace/findings.h"
#include "plugins/backends/namespace/mounts.h"

namespace cloche::namespace_backend {
namespace {

using jail::Access;

constexpr const char* kTransport = "unix";
constexpr const char* kGuestSocket = "guest.sock";
constexpr std::int64_t kMebibyte = std::int64_t{1} << 20;
constexpr auto kStartLimit = std::chrono::seconds(60);

// The guest holds its workload to 1024, and the rest is room for the daemon.
constexpr std::int64_t kMaxTasks = 1536;

// Ranks above an emulated VM, which is far slower and no more of a promise.
constexpr std::int64_t kPreference = 20;

struct Layout {
  api::MachineOrder order;
  api::Image image;
  std::optional<Path> blank_disk;
  std::int64_t disk_mb = 0;
  std::vector<jail::Grant> volumes;
};

// The host's kernel writes a volume out when its jail ends.
Task<> flush(api::MachineHandle /*machine*/) {
  co_return;
}

class NamespaceBackend : public jail::JailedBackend {
 public:
  static constexpr auto kProvides = interfaces(api::backend::kInterface, api::doctor::kInterface);
  static constexpr auto kNeeds = interfaces(api::guest::kInterface, api::images::kInterface);

  explicit NamespaceBackend(const api::Setup& setup) : JailedBackend(setup, "namespace") {
    serve(api::backend::kDescribe, &NamespaceBackend::describe);
    serve(api::backend::kCreate, &NamespaceBackend::create);
    serve(api::backend::kSnapshot, &NamespaceBackend::take_snapshot);
    serve(api::backend::kFlush, flush);
    serve(api::doctor::kExamine, &NamespaceBackend::examine);
  }

  Task<> start() override {
    co_await require_transport(kTransport);
    co_await JailedBackend::start();
  }

 private:
  Task<api::BackendInfo> describe(api::Empty /*nothing*/) {
    co_return api::BackendInfo{
        .name = setup().instance,
        .isolation = api::Isolation::kNamespace,
        .preference = kPreference,
        .capabilities = {.users = means().users != jail::UserMapping::kSingle,
                         .mounts = true,
                         .snapshots = api::Contents::kDisk,
                         .volumes = true,
                         .bounded_volumes = means().loop_devices},
        .unenforced = unenforced_limits(means()),
    };
  }

  Task<api::Findings> examine(api::Empty /*nothing*/) {
    api::Findings report = examine_means(means());

    make_private_dirs(setup().cache_dir);
    const std::vector<std::string> folders{setup().cache_dir, setup().data_dir};
    const std::optional<std::string> trouble =
        co_await jail::try_out(support_file(jail::kKeeperProgram), means(), folders);
    if (trouble) {
      report.findings.push_back(
          {.subject = "folders", .verdict = api::Verdict::kFailed, .detail = *trouble});
    }
    co_return report;
  }

  Task<api::Machine> create(api::MachineOrder order) {
    if (order.golden || order.golden_out) {
      throw Error(Code::kUnsupported, "the namespace backend cannot snapshot memory");
    }

    Layout layout{.order = order, .disk_mb = disk_size(order.shape)};
    layout.image = co_await image_for(order.shape);
    if (means().loop_devices) {
      layout.blank_disk = co_await jail::blank_disk(setup().cache_dir, layout.disk_mb);
    }
    for (const api::VolumeOrder& volume : order.volumes) {
      layout.volumes.push_back(co_await open_volume(volume, means().loop_devices));
    }

    Duration limit = kStartLimit;
    if (order.shape.snapshot) {
      limit += jail::time_to_unpack(*order.shape.snapshot);
    }

    const auto prepare = [&](const Path& folder) { return jail_for(layout, folder); };
    const std::string handle = co_await launch(prepare);
    const api::Greeting greeting{
        .channel = {.transport = kTransport, .address = folder_of(handle) / kGuestSocket},
        .hostname = order.id};
    co_await bring_up(handle, limit, discard(call(api::guest::kHello, greeting)));

    co_return api::Machine{
        .id = order.id,
        .backend = setup().instance,
        .handle = handle,
        .channel = greeting.channel,
        .isolation = api::Isolation::kNamespace,
        .source = order.shape.snapshot ? api::Source::kClone : api::Source::kCold,
        .image_digest = layout.image.digest,
        .image_config = layout.image.config,
        .disk = layout.blank_disk ? api::DiskKind::kDisk : api::DiskKind::kTmpfs,
        .disk_mb = layout.disk_mb,
    };
  }

  Task<api::SnapshotReport> take_snapshot(api::SnapshotOrder order) {
    if (order.contents != api::Contents::kDisk) {
      throw Error(Code::kUnsupported, "the namespace backend cannot snapshot memory");
    }
    co_await jail::save_layer(order.machine, order.folder);
    const std::int64_t bytes = co_await seal_snapshot(order, std::nullopt);
    co_return api::SnapshotReport{.bytes = bytes};
  }

  // A tmpfs is memory. It must fill up well before the sandbox or the host runs out of that.
  [[nodiscard]] std::int64_t disk_size(const api::Shape& shape) const {
    if (means().loop_devices) {
      return shape.disk_mb;
    }
    const std::int64_t host_mb = ::sysconf(_SC_PHYS_PAGES) * ::sysconf(_SC_PAGESIZE) / kMebibyte;
    return std::min(shape.disk_mb,
                    means().cgroups.contains("memory") ? shape.memory_mb / 2 : host_mb / 4);
  }

  [[nodiscard]] jail::Order jail_for(const Layout& layout, const Path& folder) const {
    const api::Shape& shape = layout.order.shape;
    const std::int64_t memory_bytes = shape.memory_mb * kMebibyte;
    const std::int64_t shm_bytes = memory_bytes / 4;
    const std::string data_limit = means().cgroups.contains("memory") ? "" : concat(memory_bytes);
    const bool writes_to_host = std::ranges::any_of(layout.order.mounts, &api::Mount::writable);

    // The daemon builds the root from these, and then drops its capabilities and loads the filter.
    jail::Order order{
        .spec = {
            .limits = {.cpus = shape.cpus, .memory_bytes = memory_bytes, .tasks = kMaxTasks},
            .grants = {{.access = Access::kProgram,
                        .source = support_file("cloche-guest"),
                        .target = "/cloche-guest"},
                       {.access = Access::kRead, .source = layout.image.tree, .target = "/image"}},
            .holds = {Path(layout.image.tree).parent_path()},
            .bwrap_options = {"--hostname", layout.order.id, "--proc", "/proc", "--dev", "/dev"},
            .argv = {"/cloche-guest", "namespace", concat(shm_bytes), data_limit},
            .oom_counter_fd = 5,
        }};
    order.fds.push_back(listen_unix(folder / kGuestSocket));
    order.fds.push_back(make_memory_file("seccomp", writes_to_host
                                                        ? jail::seccomp_program_without_set_id()
                                                        : jail::seccomp_program()));
    order.fds.emplace_back();
    order.fds.push_back(
        shape.snapshot ? open_file(Path(*shape.snapshot) / jail::kLayerFile, O_RDONLY) : Fd());

    jail::Spec& spec = order.spec;
    add_mounts(spec, layout.order.mounts, layout.volumes, setup());
    if (layout.blank_disk) {
      copy_sparse(*layout.blank_disk, folder / "disk.ext4");
      spec.grants.push_back(
          {.access = Access::kDisk, .source = folder / "disk.ext4", .target = "/disk"});
    } else {
      spec.bwrap_options.insert(spec.bwrap_options.end(),
                                {"--size", concat(layout.disk_mb * kMebibyte), "--tmpfs", "/disk"});
    }
    return order;
  }
};

}  // namespace
}  // namespace cloche::namespace_backend

CLOCHE_PLUGIN(cloche::namespace_backend::NamespaceBackend);
