// `cloche serve`, `plugins`, `doctor` and `bench`.
#include <unistd.h>

#include <algorithm>

#include "cloche/api/doctor.h"
#include "cloche/environment.h"
#include "sdk/cli/commands.h"
#include "sdk/cli/output.h"

namespace cloche::cli {
namespace {

int become(const std::vector<std::string>& argv) {
  return check(::execv(argv[0].c_str(), c_strings(argv).data()), "start ", argv[0]);
}

std::vector<api::PluginStatus> plugin_statuses(const Flags& flags) {
  if (variable("CLOCHE_URL") && flags.config.empty()) {
    return Client(NodeAddress::discover()).info().plugins;
  }
  return decode<api::NodeInfo>(LocalNode(node_command(flags, "plugins")).report()).plugins;
}

}  // namespace

int serve(const Flags& flags) {
  NodeCommand command = node_command(flags, "serve");
  if (!flags.listen.empty()) {
    command.overrides["http"].text = encode(Labels{{"listen", flags.listen}});
  }
  return become(command.argv(flags.data_dir.empty() ? default_data_dir() : Path(flags.data_dir)));
}

int plugins(const Flags& flags) {
  const std::vector<api::PluginStatus> statuses = plugin_statuses(flags);
  if (flags.json) {
    print_line(encode(statuses));
  } else {
    std::vector<std::vector<std::string>> rows{{"NAME", "VERSION", "STATE", "PROVIDES", "REASON"}};
    for (const api::PluginStatus& plugin : statuses) {
      rows.push_back({plugin.name, plugin.version, concat(name_of(plugin.state)),
                      join(plugin.provides, ","), plugin.reason});
    }
    print_table(rows);
  }
  return std::ranges::count(statuses, api::PluginState::kFailed, &api::PluginStatus::state) > 0 ? 1
                                                                                                : 0;
}

int doctor(const Flags& flags) {
  const std::vector<api::Finding> findings =
      decode<api::Findings>(LocalNode(node_command(flags, "doctor")).report()).findings;
  if (flags.json) {
    print_line(encode(findings));
  } else {
    std::vector<std::vector<std::string>> rows;
    for (const api::Finding& finding : findings) {
      rows.push_back({concat(name_of(finding.verdict)), finding.subject, finding.detail});
      if (!finding.fix.empty()) {
        rows.push_back({"", "", "fix: " + finding.fix});
      }
    }
    print_table(rows);
  }
  return std::ranges::count(findings, api::Verdict::kFailed, &api::Finding::verdict) > 0 ? 1 : 0;
}

int bench(const Flags& flags) {
  return become({node_command(flags, "").support_dir / "cloche-bench",
                 flags.json ? "json" : "table", concat(flags.rounds), flags.backend});
}

}  // namespace cloche::cli
