#include "plugins/backends/namespace/findings.h"

namespace cloche::namespace_backend {
namespace {

using api::Verdict;

constexpr const char* kCgroupFix =
    "run the node as root, or in a delegated cgroup v2: systemd-run --user --scope -p Delegate=yes "
    "cloche ...";

api::Finding examine_users(const jail::Means& means) {
  api::Finding finding{.subject = "namespace users"};
  switch (means.users) {
    case jail::UserMapping::kRange:
      finding.detail = "each sandbox has 65536 unprivileged ids of its own";
      break;
    case jail::UserMapping::kSubordinate:
      finding.detail = "a sandbox's root is you, and its other users are your subuids";
      break;
    case jail::UserMapping::kSingle:
      finding.verdict = Verdict::kLimited;
      finding.detail =
          "a sandbox has only root, who is you, so commands cannot run as another user";
      finding.fix = "install uidmap, and give yourself 65536 ids in /etc/subuid and /etc/subgid";
      break;
  }
  return finding;
}

api::Finding examine_cgroup(const jail::Means& means, const std::string& controller,
                            const char* without) {
  const std::string subject = concat("namespace ", controller, " limit");
  const auto parent = means.cgroups.find(controller);
  if (parent == means.cgroups.end()) {
    return {.subject = subject,
            .verdict = Verdict::kLimited,
            .detail = concat("no cgroup to use, so ", without),
            .fix = kCgroupFix};
  }
  return {.subject = subject,
          .detail = concat("cgroup v", parent->second.version, " under ", parent->second.path)};
}

api::Finding examine_disk(const jail::Means& means) {
  if (means.loop_devices) {
    return {.subject = "namespace disk", .detail = "an ext4 file of the size asked for"};
  }
  return {
      .subject = "namespace disk",
      .verdict = Verdict::kLimited,
      .detail = "no loop devices, so files are kept in a tmpfs, which may be smaller than disk_mb",
      .fix = "run the node as root, or use the microvm backend"};
}

}  // namespace

std::vector<std::string> unenforced_limits(const jail::Means& means) {
  std::vector<std::string> fields;
  if (!means.cgroups.contains("cpu")) {
    fields.emplace_back("cpus");
  }
  if (!means.cgroups.contains("memory")) {
    fields.emplace_back("memory_mb");
  }
  return fields;
}

api::Findings examine_means(const jail::Means& means) {
  return {.findings = {
              examine_users(means),
              examine_cgroup(means, "memory", "memory_mb limits each process and not their sum"),
              examine_cgroup(means, "cpu", "cpus is not enforced"),
              examine_cgroup(means, "pids", "processes are limited for each user of a sandbox"),
              examine_disk(means),
          }};
}

}  // namespace cloche::namespace_backend
