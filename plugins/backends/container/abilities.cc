#include "plugins/backends/container/abilities.h"

#include <unistd.h>

#include <algorithm>

#include "cloche/files.h"
#include "libs/layers/injection.h"

namespace cloche::container {
namespace {

// Below `namespace`, which starts far faster, and above an emulated VM.
constexpr std::int64_t kPreference = 15;

constexpr std::int64_t kNanoCpus = 1'000'000'000;
constexpr std::int64_t kMaxTasks = 1536;

// Under gVisor the limit is on the host's threads, of which a process takes several.
constexpr std::int64_t kMaxGvisorTasks = 8 * kMaxTasks;

// The daemon keeps all but the last, with which it sets up its loopback.
constexpr std::array kCapabilities{"CHOWN",      "DAC_OVERRIDE",     "FOWNER",  "FSETID",
                                   "KILL",       "SETGID",           "SETUID",  "SETPCAP",
                                   "SYS_CHROOT", "NET_BIND_SERVICE", "SETFCAP", "NET_ADMIN"};

}  // namespace

bool Abilities::has_gvisor() const {
  return runtime().find("runsc") != std::string::npos ||
         runtime().find("gvisor") != std::string::npos;
}

// Only root, or the user whose subuids a rootless engine has, can remove a volume's files.
api::BackendInfo Abilities::describe() const {
  api::BackendInfo info{
      .isolation = has_gvisor() ? api::Isolation::kGvisor : api::Isolation::kNamespace,
      .preference = kPreference,
      .capabilities = {.users = true,
                       .mounts = true,
                       .snapshots = api::Contents::kDisk,
                       .volumes = ::geteuid() == 0 || is_rootless()}};
  if (!engine_.cpu_cfs_quota) {
    info.unenforced.emplace_back("cpus");
  }
  if (!engine_.memory_limit) {
    info.unenforced.emplace_back("memory_mb");
  }
  info.unenforced.emplace_back("disk_mb");
  return info;
}

api::Findings Abilities::examine(const std::string& socket) const {
  const api::BackendInfo info = describe();
  api::Findings report{
      .findings = {
          {.subject = "container engine",
           .detail = concat("version ", printable(engine_.server_version), " at ", socket,
                            is_rootless() ? ", rootless" : "", ", with the runtime ",
                            printable(runtime()), " and isolation ", name_of(info.isolation))},
          {.subject = "container limits",
           .verdict = api::Verdict::kLimited,
           .detail = "the engine cannot enforce " + join(info.unenforced, ", "),
           .fix = "for a bounded disk, use the namespace or microvm backend"}}};
  return report;
}

engine::Container Abilities::container_for(const api::MachineOrder& order) const {
  const std::int64_t memory_bytes = order.shape.memory_mb << 20;
  const bool writes_to_host = std::ranges::any_of(order.mounts, &api::Mount::writable);

  engine::Container container{
      .hostname = order.id,
      .cmd = {Path(layers::kInjectedFolder) / layers::kInjectedGuest, "container",
              has_gvisor() ? "gvisor" : "any", writes_to_host ? "writes" : "reads",
              engine_.memory_limit ? "" : concat(memory_bytes)},
      .labels = {{"cloche.sandbox", order.id}},
      .host_config = {
          .cap_add = {kCapabilities.begin(), kCapabilities.end()},
          .runtime = runtime_,
          .tmpfs = {{"/run/cloche", "nosuid,nodev,noexec,mode=755,size=4m"},
                    {"/dev/shm", concat("nosuid,nodev,mode=1777,size=", memory_bytes / 4)}}}};

  engine::HostConfig& host = container.host_config;
  if (engine_.cpu_cfs_quota) {
    host.nano_cpus = std::min(order.shape.cpus, engine_.ncpu) * kNanoCpus;
  }
  if (engine_.memory_limit) {
    host.memory = memory_bytes;
    host.memory_swap = engine_.swap_limit ? host.memory : std::nullopt;
  }
  if (engine_.pids_limit) {
    host.pids_limit = has_gvisor() ? kMaxGvisorTasks : kMaxTasks;
  }
  return container;
}

bool Abilities::is_rootless() const {
  return std::ranges::count(engine_.security_options, "name=rootless") > 0;
}

}  // namespace cloche::container
