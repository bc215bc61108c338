#include "plugins/transports/e2b/records.h"

#include "plugins/transports/e2b/labels.h"
#include "plugins/transports/e2b/network.h"
#include "plugins/transports/e2b/site.h"
#include "plugins/transports/e2b/tokens.h"

namespace cloche::e2b {
namespace {

// The SDKs offer a feature only if the daemon is of a version that has it. This one has them all,
// so that one that is left out is refused with its true reason.
constexpr const char* kDaemonVersion = "0.6.4";

constexpr const char* kClientId = "cloche";
constexpr const char* kNever = "9999-12-31T00:00:00.000Z";

// One that another API has made has no label.
std::string template_of(const api::Sandbox& sandbox) {
  const auto label = sandbox.labels.find(kTemplateLabel);
  return label == sandbox.labels.end() ? sandbox.template_name.value_or(sandbox.image)
                                       : label->second;
}

}  // namespace

SandboxAccess access_to(const api::Sandbox& sandbox, const std::string& token, const Site& site) {
  return {.sandbox_id = sandbox.id,
          .template_id = template_of(sandbox),
          .client_id = kClientId,
          .envd_version = kDaemonVersion,
          .envd_access_token = token,
          .traffic_access_token = traffic_token_for(token),
          .domain = site.domain,
          .cpu_count = sandbox.cpus,
          .memory_mb = sandbox.memory_mb};
}

SandboxDetail detail_of(const api::Sandbox& sandbox, const Site& site) {
  const bool paused = is_paused(sandbox);
  const bool pauses = has_label(sandbox, kAutoPauseLabel);
  SandboxDetail detail{
      .sandbox_id = sandbox.id,
      .template_id = template_of(sandbox),
      .alias = template_of(sandbox),
      .client_id = kClientId,
      .envd_version = kDaemonVersion,
      .domain = site.domain,
      .state = paused ? RunState::kPaused : RunState::kRunning,
      .started_at = sandbox.created_at,
      .end_at = sandbox.expires_at.value_or(kNever),
      .expires_at = paused ? sandbox.expires_at : std::nullopt,
      .cpu_count = sandbox.cpus,
      .memory_mb = sandbox.memory_mb,
      .disk_size_mb = sandbox.disk_mb,
      .network = network_of(sandbox.egress.value_or(api::Egress()), site.config.internet),
      .lifecycle = {.on_timeout = pauses ? OnTimeout::kPause : OnTimeout::kKill,
                    .auto_resume = has_label(sandbox, kAutoResumeLabel)},
      .metadata = sandbox.labels,
  };

  detail.allow_internet_access = detail.network.deny_out.empty();
  detail.network.allow_public_traffic =
      site.config.public_ports && has_label(sandbox, kPublicLabel);
  std::erase_if(detail.metadata,
                [](const auto& label) { return label.first.starts_with(kOwnLabelPrefix); });
  for (const api::VolumeUse& volume : sandbox.volumes) {
    detail.volume_mounts.push_back({.name = volume.name, .path = volume.path});
  }
  return detail;
}

}  // namespace cloche::e2b
