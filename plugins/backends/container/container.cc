// The `container` backend: cloche-guest as PID 1 of a Docker or Podman container.
#include <fcntl.h>
#include <sys/stat.h>

#include "cloche/api/guest.h"
#include "cloche/cache.h"
#include "cloche/sockets.h"
#include "libs/crypto/crypto.h"
#include "libs/jail/jailed_backend.h"
#include "libs/jail/saved_layer.h"
#include "libs/jail/sharing.h"
#include "plugins/backends/container/abilities.h"
#include "plugins/backends/container/config.schema.h"
#include "plugins/backends/container/engine_images.h"
#include "plugins/backends/container/mounts.h"
#include "plugins/backends/container/order.schema.h"

namespace cloche::container {
namespace {

namespace fs = std::filesystem;

constexpr const char* kTransport = "serial";
constexpr const char* kLinkSocket = "link.sock";
constexpr auto kInfoLife = std::chrono::minutes(10);

// The host's kernel has the volume's files already.
Task<> flush(api::MachineHandle /*machine*/) {
  co_return;
}

std::string name_for(const std::string& handle) {
  return "cloche-" + handle;
}

void require_disk(bool holds) {
  if (!holds) {
    throw Error(Code::kUnsupported, "the container backend cannot snapshot memory");
  }
}

class ContainerBackend : public jail::JailedBackend {
 public:
  using Config = container::Config;
  static constexpr auto kProvides = interfaces(api::backend::kInterface, api::doctor::kInterface);
  static constexpr auto kNeeds = interfaces(api::guest::kInterface, api::images::kInterface);

  ContainerBackend(const api::Setup& setup, const Config& config)
      : JailedBackend(setup, "container"),
        config_(config),
        engine_(engine::Engine::find(config.socket)),
        images_(engine_, setup, tasks()) {
    serve(api::backend::kDescribe, &ContainerBackend::describe);
    serve(api::backend::kCreate, &ContainerBackend::create);
    serve(api::backend::kSnapshot, &ContainerBackend::take_snapshot);
    serve(api::backend::kFlush, flush);
    serve(api::doctor::kExamine, &ContainerBackend::examine);
  }

  Task<> start() override {
    co_await require_transport(kTransport);
    co_await JailedBackend::start();
  }

 protected:
  // One that had not started would stay with the engine for good.
  void on_keeper_lost(const std::string& handle) override {
    tasks().spawn(quietly(
        discard(engine_.ask("DELETE", concat("/containers/", name_for(handle), "?force=1")))));
  }

 private:
  Task<api::BackendInfo> describe(api::Empty /*nothing*/) {
    const Abilities* known = co_await abilities();
    api::BackendInfo info = known->describe();
    info.name = setup().instance;
    co_return info;
  }

  Task<api::Findings> examine(api::Empty /*nothing*/) {
    api::Findings report;
    try {
      const Abilities fresh(co_await ask_engine(), config_.runtime);
      report = fresh.examine(engine_.socket());
    } catch (const Error& error) {
      report.findings.push_back({.subject = "container engine",
                                 .verdict = api::Verdict::kLimited,
                                 .detail = error.what()});
    }
    co_return report;
  }

  Task<api::Machine> create(api::MachineOrder order) {
    require_disk(!order.golden && !order.golden_out);
    const Abilities* known = co_await abilities();
    const api::Image image = co_await image_for(order.shape);

    engine::Container container = known->container_for(order);
    container.image = co_await images_.provide(image);
    co_await add_mounts(container.host_config, order);
    secure_mounts(container.host_config.mounts, image.tree);

    const auto prepare = [&](const Path& folder) { return keeper_for(container, image, folder); };
    const std::string handle = co_await launch_keeper(prepare);
    const api::Greeting greeting{
        .channel = {.transport = kTransport, .address = folder_of(handle) / kLinkSocket},
        .hostname = order.id};
    const Duration limit = seconds(config_.start_seconds);
    co_await bring_up(handle, limit, discard(call(api::guest::kHello, greeting)));
    if (const auto& snapshot = order.shape.snapshot) {
      co_await bring_up(handle, limit + jail::time_to_unpack(*snapshot),
                        jail::restore_layer(greeting.channel, *snapshot));
    }

    co_return api::Machine{
        .id = order.id,
        .backend = setup().instance,
        .handle = handle,
        .channel = greeting.channel,
        .isolation = known->describe().isolation,
        .source = order.shape.snapshot ? api::Source::kClone : api::Source::kCold,
        .image_digest = image.digest,
        .image_config = image.config,
        .disk = api::DiskKind::kDisk,
        .disk_mb = order.shape.disk_mb,
    };
  }

  Task<api::SnapshotReport> take_snapshot(api::SnapshotOrder order) {
    require_disk(order.contents == api::Contents::kDisk);
    co_await jail::save_layer(order.machine, order.folder);
    const std::int64_t bytes = co_await seal_snapshot(order, std::nullopt);
    co_return api::SnapshotReport{.bytes = bytes};
  }

  Task<> add_mounts(engine::HostConfig& host, const api::MachineOrder& order) {
    for (const api::VolumeOrder& volume : order.volumes) {
      const Path tree = co_await jail::volume_tree(volume);
      host.mounts.push_back(
          {.source = tree, .target = volume.target, .read_only = !volume.writable});
    }
    for (const api::Mount& mount : order.mounts) {
      const Path source = fs::canonical(mount.source);
      host.mounts.push_back(
          {.source = source, .target = mount.target, .read_only = !mount.writable});

      // Podman would fill a tmpfs with what lies under it.
      for (const Path& hidden : jail::own_folders_in(source, mount.writable, setup())) {
        host.mounts.push_back({.source = empty_folder(),
                               .target = (mount.target / hidden).lexically_normal(),
                               .read_only = true});
      }
    }
  }

  [[nodiscard]] Path empty_folder() const {
    Path folder = Path(setup().cache_dir) / "empty";
    make_private_dirs(folder);
    return folder;
  }

  [[nodiscard]] jail::Keeper keeper_for(const engine::Container& container, const api::Image& image,
                                        const Path& folder) const {
    const KeeperOrder order{.folder = folder,
                            .socket = engine_.socket(),
                            .name = name_for(folder.filename()),
                            .container = {.text = encode(container)},
                            .patience_seconds = config_.start_seconds,
                            .holds = {Path(image.tree).parent_path()}};
    jail::Keeper keeper{.program = support_file("cloche-container"), .order = encode(order)};
    keeper.fds.push_back(listen_unix(folder / kLinkSocket));
    return keeper;
  }

  // Podman takes half a second to answer, and `auto` asks at each `cloche run`. So an answer is
  // shared for a while, as long as the socket is the same.
  Task<const Abilities*> abilities() {
    if (!abilities_) {
      std::error_code never;
      const auto age = fs::file_time_type::clock::now() - fs::last_write_time(info_file(), never);
      engine::Info info;
      if (!never && age < kInfoLife) {
        info = decode<engine::Info>(read_file(info_file()));
      } else {
        info = co_await ask_engine();
      }
      if (!abilities_) {
        abilities_.emplace(info, config_.runtime);
      }
    }
    co_return &abilities_.value();
  }

  Task<engine::Info> ask_engine() {
    const std::string answer =
        co_await within(seconds(config_.start_seconds), "the container engine does not answer",
                        engine_.ask("GET", "/info"));
    const auto info = decode<engine::Info>(answer);
    const auto save = [&] {
      make_private_dirs(info_file().parent_path());
      replace_file(info_file(), encode(info));
    };
    co_await blocking(save);
    co_return info;
  }

  [[nodiscard]] Path info_file() const {
    struct stat socket{};
    ::stat(engine_.socket().c_str(), &socket);
    const std::string identity =
        concat(engine_.socket(), " ", socket.st_ctim.tv_sec, ".", socket.st_ctim.tv_nsec);
    return Path(setup().cache_dir) / "engines/v1" / sha256(identity).substr(0, 16) / "info.json";
  }

  Config config_;
  engine::Engine engine_;
  EngineImages images_;
  std::optional<Abilities> abilities_;
};

}  // namespace
}  // namespace cloche::container

CLOCHE_PLUGIN(cloche::container::ContainerBackend);
