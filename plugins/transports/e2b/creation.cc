// Making sandboxes: from a template, and from one another.
#include "plugins/transports/e2b/control.h"
#include "plugins/transports/e2b/errors.h"
#include "plugins/transports/e2b/labels.h"
#include "plugins/transports/e2b/leases.h"
#include "plugins/transports/e2b/network.h"
#include "plugins/transports/e2b/records.h"
#include "plugins/transports/e2b/site.h"
#include "plugins/transports/e2b/templates.h"

namespace cloche::e2b {
namespace {

std::map<std::string, std::string> labels_for(const NewSandbox& asked, const Config& config) {
  for (const auto& [name, value] : asked.metadata) {
    if (name.starts_with(kOwnLabelPrefix)) {
      throw Error(Code::kInvalidArgument, concat("the metadata name ", quote(name), " begins with ",
                                                 kOwnLabelPrefix, ", which is reserved"));
    }
  }

  const bool is_public = asked.network.allow_public_traffic.value_or(config.public_ports);
  if (is_public && !config.public_ports) {
    throw Error(Code::kPermissionDenied,
                "this node serves no port without the traffic token, unless its operator sets "
                "plugins.e2b.public_ports");
  }

  std::map<std::string, std::string> labels = asked.metadata;
  labels[kTemplateLabel] = asked.template_id;
  const auto mark = [&labels](const char* label, bool holds) {
    if (holds) {
      labels[label] = "true";
    }
  };
  mark(kAutoPauseLabel, asked.auto_pause);
  mark(kAutoResumeLabel, asked.auto_resume.enabled);
  mark(kPublicLabel, is_public);
  return labels;
}

// Lays what was asked for over what the template gives.
void apply_request(const NewSandbox& asked, const Config& config, api::SandboxSpec& spec) {
  spec.cpus = asked.cpu_count ? asked.cpu_count : spec.cpus;
  spec.memory_mb = asked.memory_mb ? asked.memory_mb : spec.memory_mb;
  spec.env = asked.env_vars;
  spec.labels = labels_for(asked, config);
  for (const VolumeMount& mount : asked.volume_mounts) {
    spec.volumes.push_back({.name = mount.name, .path = mount.path});
  }

  Network network = asked.network;
  network.allow_internet_access = asked.allow_internet_access;
  spec.egress = egress_for(network, config.internet);

  // By the node's own idle policy, a sandbox would seem to pause for no reason.
  spec.hibernate_after_seconds = asked.auto_pause ? timeout_or_default(asked.timeout) : 0;
}

// Nobody has asked for the internet, which is only E2B's default. Where a ceiling leaves nothing of
// it, or the node has no egress, the sandbox does without.
Task<api::Sandbox> create_within_ceiling(api::CreateCall creation, const api::Egress& internet) {
  if (creation.spec.egress == internet) {
    std::optional<api::Sandbox> sandbox =
        co_await unless<Code::kPermissionDenied, Code::kUnsupported>(
            call(api::sandboxes::kCreate, creation));
    if (sandbox) {
      co_return std::move(*sandbox);
    }
    creation.spec.egress.reset();
  }
  co_return co_await call(api::sandboxes::kCreate, creation);
}

}  // namespace

Task<Answer> create_sandbox(const Order& order) {
  const Site& site = order.request.site;
  const auto asked = order.read<NewSandbox>();
  refuse_if_given(asked.mcp, "E2B's MCP gateway");
  refuse_if_given(asked.iam, "workload identities");
  refuse_if_given(asked.paused_retention_seconds, "a retention for paused sandboxes");

  api::CreateCall creation{.caller = order.caller,
                           .idempotency_key = order.request.head().field("idempotency-key")};
  creation.spec = co_await spec_for_template(order.caller, asked.template_id, site.config);
  creation.spec.ttl_seconds = co_await lease_for(asked.timeout, asked.auto_pause);
  apply_request(asked, site.config, creation.spec);

  const api::Sandbox sandbox = co_await create_within_ceiling(creation, site.config.internet);
  const Box box(order.caller, sandbox.id);
  co_await or_undo(add_usual_user(box), box.discard());

  const SandboxAccess access = access_to(sandbox, sandbox.token.value(), site);
  co_return Answer{.status = kCreated, .json = encode(access)};
}

Task<Answer> fork_sandbox(const Order& order) {
  const auto asked = order.read<ForkRequest>();
  const Box box = order.box();
  const api::Sandbox parent = co_await box.get();

  api::ForkCall forking{.caller = order.caller, .id = order.id, .spec = {.count = asked.count}};
  forking.spec.ttl_seconds = co_await lease_for(asked.timeout, has_label(parent, kAutoPauseLabel));
  const api::Fork forked = co_await call(api::sandboxes::kFork, forking);

  std::vector<ForkResult> results;
  results.reserve(forked.sandboxes.size());
  for (const api::Sandbox& child : forked.sandboxes) {
    results.push_back({.sandbox = access_to(child, child.token.value(), order.request.site)});
  }
  co_return Answer{.status = kCreated, .json = encode(results)};
}

}  // namespace cloche::e2b
