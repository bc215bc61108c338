// `cloche serve`, `plugins`, `doctor` and `bench`.
#include <unistd.h>

#include <algorithm>

#include "cloche/api/doctor.h"
#include "cloche/environment.h"
#include "sdk/cli/commands.h"
#include "sdk/cli/flags.h"
#include "sdk/cli/values.h"

namespace cloche::cli {
namespace {

int become(const std::vector<std::string>& argv) {
  return check(::execv(argv[0].c_str(), c_strings(argv).data()), "start ", argv[0]);
}

struct Serve {
  void declare(Syntax& syntax) {
    config.declare(syntax);
    syntax.option("--listen", &listen, "HOST:PORT", "Or unix:PATH; 127.0.0.1:7070 by default");
    syntax.option("--data-dir", &data_dir, "DIR",
                  "Where it keeps its records; clients find it with CLOCHE_DATA_DIR");
  }

  [[nodiscard]] int run() const {
    NodeCommand command = config.node_command("serve");
    if (listen) {
      command.set("http", "listen", *listen);
    }
    return become(command.argv(data_dir ? Path(*data_dir) : default_data_dir()));
  }

  ConfigFlag config;
  std::optional<std::string> listen;
  std::optional<std::string> data_dir;
};

struct Plugins : ReportFlags {
  [[nodiscard]] int run() const {
    const std::vector<api::PluginStatus> statuses =
        variable("CLOCHE_URL") && !config.file
            ? connect().info().plugins
            : decode<api::NodeInfo>(LocalNode(config.node_command("plugins")).report()).plugins;

    Table rows{{"NAME", "VERSION", "STATE", "PROVIDES", "REASON"}};
    for (const api::PluginStatus& plugin : statuses) {
      rows.push_back({plugin.name, plugin.version, concat(name_of(plugin.state)),
                      join(plugin.provides, ","), plugin.reason});
    }
    json ? print_line(encode(statuses)) : print_table(rows);

    const auto failed =
        std::ranges::count(statuses, api::PluginState::kFailed, &api::PluginStatus::state);
    return failed > 0 ? kExitFailed : 0;
  }
};

struct Doctor : ReportFlags {
  [[nodiscard]] int run() const {
    const std::vector<api::Finding> findings =
        decode<api::Findings>(LocalNode(config.node_command("doctor")).report()).findings;

    Table rows;
    for (const api::Finding& finding : findings) {
      rows.push_back({concat(name_of(finding.verdict)), finding.subject, finding.detail});
      if (!finding.fix.empty()) {
        rows.push_back({"", "", "fix: " + finding.fix});
      }
    }
    json ? print_line(encode(findings)) : print_table(rows);

    const auto failed = std::ranges::count(findings, api::Verdict::kFailed, &api::Finding::verdict);
    return failed > 0 ? kExitFailed : 0;
  }
};

struct Bench {
  static constexpr std::int64_t kMostRounds = 1000;

  void declare(Syntax& syntax) {
    syntax.option("--backend", &backend, "NAME", "Only one of microvm, namespace and container");
    syntax.option(
        "--suite", &suite, "NAME",
        "Only one of start, snapshot, python, egress, cluster, boot, load, transfer and image");
    syntax.option("--rounds", &rounds, "COUNT", "More rounds give steadier figures");
    syntax.option("--size", &size, "SIZE", "Of a bulk transfer; 1G by default");
    syntax.json(json);
  }

  [[nodiscard]] int run() const {
    if (rounds < 1 || rounds > kMostRounds) {
      throw Error(Code::kInvalidArgument, concat("--rounds takes 1 to ", kMostRounds));
    }
    return become({ConfigFlag().node_command("").support_dir / "cloche-bench",
                   json ? "json" : "table", concat(rounds), backend, suite,
                   concat(parse_megabytes(size, "--size"))});
  }

  std::string backend;
  std::string suite;
  std::int64_t rounds = 10;
  std::string size = "1G";
  bool json = false;
};

}  // namespace

void add_node_commands(Syntax& root) {
  root.add<Serve>("serve", "Run a node");
  root.add<Plugins>("plugins", "List plugins, and why any is not running");
  root.add<Doctor>("doctor", "Say what works on this host, why not, and the fix");
  root.add<Bench>("bench", "Measure speed and memory against bare baselines");
}

}  // namespace cloche::cli
