// The `python` plugin: scripts in fresh sandboxes, and cells in kept ones.
#include <unistd.h>

#include <set>

#include "cloche/api/images.h"
#include "cloche/api/ports.h"
#include "cloche/environment.h"
#include "cloche/host.h"
#include "cloche/tools/content.h"
#include "libs/tools/surroundings.h"
#include "plugins/tools/python/cells.h"
#include "plugins/tools/python/scripts.h"
#include "plugins/tools/python/versions.h"

namespace cloche::python {
namespace {

Config completed(Config config, const Path& config_dir) {
  for (const char* name : {"UV_DEFAULT_INDEX", "UV_INDEX_URL", "PIP_INDEX_URL"}) {
    config.index_url = config.index_url ? config.index_url : variable(name);
  }
  if (!config.python_mirror) {
    config.python_mirror = variable("UV_PYTHON_INSTALL_MIRROR");
  }

  if (config.uv_path == "uv") {
    config.uv_path.reset();
  } else if (config.uv_path) {
    config.uv_path = config_dir / *config.uv_path;
    check(::access(config.uv_path->c_str(), R_OK), "read the uv at ", quote(*config.uv_path));
  }

  if (config.index_url && config.index_url->find("://") == std::string::npos) {
    throw Error(Code::kInvalidArgument,
                concat("the package index must be a URL, not ", quote(*config.index_url)));
  }

  try {
    Specifiers::parse_request(config.python_version.value_or(""));
  } catch (const Error&) {
    throw Error(Code::kInvalidArgument, concat("the Python version must be like 3.13, not ",
                                               quote(config.python_version.value_or(""))));
  }
  return config;
}

std::string describe(const EnvironmentReport& report) {
  std::vector<std::string> reach = report.egress.secrets;
  for (const api::EgressRule& rule : report.egress.allow) {
    reach.push_back(rule.host);
  }

  const api::ToolLimits& limits = report.limits;
  const std::vector<std::string> lines{
      "Python version: " + report.python_version,
      "Installed Pythons: " + join(report.installed_pythons, ", "),
      "uv: " + report.uv,
      "Platform: " + report.platform,
      "Sandbox backend: " + report.backend,
      concat("Isolation: ", name_of(report.isolation)),
      "Image: " + report.image,
      concat("CPUs: ", report.cpus),
      concat("Memory: ", report.memory_mb, " MiB"),
      concat("Disk: ", report.disk_mb, " MiB"),
      "Limits not enforced: " +
          (report.unenforced.empty() ? "none" : join(report.unenforced, ", ")),
      "Network: " + (reach.empty() ? "none" : join(reach, ", ")),
      concat("Default timeout: ", encode(limits.default_timeout_seconds), "s"),
      concat("Max timeout: ", encode(limits.max_timeout_seconds), "s"),
      concat("Max output: ", limits.max_output_bytes, " bytes")};
  return join(lines, "\n");
}

class PythonTools : public tools::ToolPlugin {
 public:
  using Config = python::Config;
  static constexpr auto kNeeds =
      interfaces(api::toolbox::kInterface, api::commands::kInterface, api::files::kInterface,
                 api::images::kInterface, api::ports::kInterface);

  PythonTools(const api::Setup& setup, Config config)
      : config_(completed(std::move(config), setup.config_dir)),
        environments_(setup, config_),
        scripts_(config_, environments_, tasks()),
        cells_(config_, environments_) {
    offer(kExecutePython, std::bind_front(&Scripts::execute, &scripts_));
    offer(kValidateScript, std::bind_front(&Scripts::validate, &scripts_));
    offer(kCheckEnvironment, std::bind_front(&PythonTools::check_environment, this));
    offer(kRunPythonCell, std::bind_front(&Cells::run, &cells_));
    serve(api::tools::kAttend, &PythonTools::attend);
  }

 private:
  Task<> attend(api::ToolContext context) {
    co_await and_then(all_of(warm_up(context), until_stopped()), forget(context.session.value()));
  }

  // A model would meet the same failure at its first script, but the operator can mend it.
  Task<> warm_up(const api::ToolContext& context) {
    try {
      co_await scripts_.warm_up(context);
    } catch (const Error& error) {
      if (error.code() != Code::kCancelled) {
        log(CLOCHE_LOG_WARNING, "cannot prepare for scripts: ", error.what());
      }
    }
  }

  Task<> forget(std::string session) {
    scripts_.forget(session);
    cells_.forget(session);
    co_return;
  }

  Task<tools::Answer<EnvironmentReport>> check_environment(tools::Run& run,
                                                           NoArguments /*nothing*/) {
    auto report = co_await tools::report_surroundings<EnvironmentReport>(run.context);

    const Survey* survey = co_await environments_.survey(run);
    std::set<std::string> installed;
    for (const UvPython& python : survey->pythons) {
      if (python.path) {
        installed.insert(python.version);
      }
    }

    report.python_version = environments_.pick(*survey, std::nullopt).version;
    report.installed_pythons = {installed.begin(), installed.end()};
    report.uv = survey->uv.value_or("none");
    report.platform = survey->platform;
    co_return tools::Answer<EnvironmentReport>{.structured = report,
                                               .content = {tools::text_content(describe(report))}};
  }

  Config config_;
  Environments environments_;
  Scripts scripts_;
  Cells cells_;
};

}  // namespace
}  // namespace cloche::python

CLOCHE_PLUGIN(cloche::python::PythonTools);
