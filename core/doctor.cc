#include "core/doctor.h"

#include "cloche/api/node.h"
#include "cloche/api/sandboxes.h"
#include "cloche/call.h"

namespace cloche::core {
namespace {

using api::Verdict;

Task<api::Finding> examine_default_backend() {
  api::Finding finding{.subject = "default backend"};
  try {
    const api::CreateCall plain{.caller = {.admin = true}};
    const api::Shape shape = co_await call(api::sandboxes::kResolve, plain);
    const api::BackendInfo backend =
        co_await call(shape.backend, api::backend::kDescribe, kNothing);
    finding.detail = concat(shape.backend, ", with isolation ", name_of(backend.isolation));
  } catch (const Error& error) {
    finding.verdict = Verdict::kFailed;
    finding.detail = error.what();
  }
  co_return finding;
}

}  // namespace

Task<api::Findings> examine_node() {
  std::vector<api::Finding> findings;

  const api::NodeInfo node = co_await call(api::node::kInfo, kNothing);
  for (const api::PluginStatus& plugin : node.plugins) {
    if (plugin.state != api::PluginState::kRunning) {
      findings.push_back({.subject = "plugin " + plugin.name,
                          .verdict = plugin.state == api::PluginState::kFailed ? Verdict::kFailed
                                                                               : Verdict::kLimited,
                          .detail = concat(name_of(plugin.state), ": ", plugin.reason)});
    }
  }

  const std::vector<std::string> doctors = co_await providers_of(api::doctor::kInterface);
  for (const std::string& doctor : doctors) {
    try {
      const api::Findings more = co_await call(doctor, api::doctor::kExamine, kNothing);
      findings.insert(findings.end(), more.findings.begin(), more.findings.end());
    } catch (const Error& error) {
      findings.push_back(
          {.subject = "plugin " + doctor, .verdict = Verdict::kFailed, .detail = error.what()});
    }
  }

  findings.push_back(co_await examine_default_backend());
  co_return api::Findings{.findings = std::move(findings)};
}

}  // namespace cloche::core
