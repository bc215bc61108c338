#include "plugins/tools/toolbox/settings.h"

#include <algorithm>

#include "cloche/error.h"
#include "cloche/files.h"
#include "libs/validation/validation.h"

namespace cloche::toolbox {
namespace {

// For when a mount overlaps the usual one.
constexpr const char* kOtherOutputFolder = "/tmp/out";

api::SandboxSpec laid_over(const api::SandboxSpec& base, api::SandboxSpec top) {
  top.env.insert(base.env.begin(), base.env.end());
  top.labels.insert(base.labels.begin(), base.labels.end());

  top.volumes.insert(top.volumes.end(), base.volumes.begin(), base.volumes.end());

  using Fields = std::map<std::string, RawJson>;
  auto members = decode<Fields>(encode(top));
  members.merge(decode<Fields>(encode(base)));
  return decode<api::SandboxSpec>(encode(members));
}

api::ToolLimits laid_over(api::ToolLimits limits, const api::ToolSessionSettings& flags) {
  limits.max_timeout_seconds = flags.max_timeout_seconds.value_or(limits.max_timeout_seconds);
  limits.max_output_bytes = flags.max_output_bytes.value_or(limits.max_output_bytes);
  limits.default_timeout_seconds = flags.default_timeout_seconds.value_or(
      std::min(limits.default_timeout_seconds, limits.max_timeout_seconds));

  if (limits.default_timeout_seconds > limits.max_timeout_seconds) {
    throw Error(Code::kInvalidArgument,
                concat("--default-timeout is above the longest timeout, ",
                       encode(limits.max_timeout_seconds), " s; raise --max-timeout too"));
  }
  return limits;
}

std::string describe_network(const api::Egress& egress) {
  std::vector<std::string> hosts;
  hosts.reserve(egress.allow.size() + egress.secrets.size());
  for (const api::EgressRule& rule : egress.allow) {
    hosts.push_back(rule.host == "*" ? "any public host" : rule.host);
  }
  for (const std::string& secret : egress.secrets) {
    hosts.push_back(concat("the hosts of the credential ", quote(secret),
                           ", which is added to requests for you"));
  }
  return hosts.empty() ? "Code in the sandbox has no network, and only the operator can grant it."
                       : concat("Code in the sandbox can reach only: ", join(hosts, "; "), ".");
}

}  // namespace

Settings::Settings(const Config& config, const api::ToolSessionSettings& flags)
    : context{.sandbox = laid_over(config.sandbox, flags.sandbox),
              .limits = laid_over(config.limits, flags)},
      toolsets(flags.toolsets.empty() ? config.toolsets : flags.toolsets),
      mounts(config.mounts),
      copies(flags.copies),
      saves_files(flags.saves_files) {
  validate_mounts(mounts);
  for (const api::Mount& mount : mounts) {
    if (is_within(context.output_folder, mount.target) ||
        is_within(mount.target, context.output_folder)) {
      context.output_folder = kOtherOutputFolder;
    }
  }
}

std::string Settings::describe() const {
  std::vector<std::string> shared;
  shared.reserve(mounts.size() + copies.size());
  for (const api::Mount& mount : mounts) {
    shared.push_back(
        concat(mount.target, mount.writable ? " (changes reach the user)" : " (read-only)"));
  }
  for (const api::VolumeUse& volume : context.sandbox.volumes) {
    shared.push_back(
        concat(volume.path, volume.read_only ? " (read-only)" : " (a volume that lasts)"));
  }
  for (const std::string& path : copies) {
    shared.push_back(path + " (a copy)");
  }

  const api::ToolLimits& limits = context.limits;
  return concat(shared.empty() ? "No files of the user's are shared with the sandbox."
                               : concat("The user's files are at: ", join(shared, ", "), "."),
                " The output folder of Python scripts and cells is ", context.output_folder, ". ",
                describe_network(context.sandbox.egress.value_or(api::Egress())), " Timeouts are ",
                encode(limits.default_timeout_seconds), " s by default, and ",
                encode(limits.max_timeout_seconds), " s at most.");
}

}  // namespace cloche::toolbox
