// `cloche plugin new` and `plugin check`, for those who write plugins.
#include <fcntl.h>

#include <algorithm>
#include <csignal>
#include <cstring>

#include "contracts/report.schema.h"
#include "sdk/cli/commands.h"
#include "sdk/cli/flags.h"

namespace cloche::cli {
namespace {

namespace fs = std::filesystem;
using contracts::Finding;
using contracts::Verdict;

constexpr std::size_t kMaxNameLength = 48;
constexpr int kKilled = 128;

// Every kind's files are laid over these.
constexpr const char* kCommon = "common";

std::string replaced(std::string text, std::string_view from, std::string_view to) {
  for (std::size_t at = 0; (at = text.find(from, at)) != std::string::npos; at += to.size()) {
    text.replace(at, from.size(), to);
  }
  return text;
}

struct New {
  void declare(Syntax& syntax) {
    syntax.argument("KIND", &kind, "backend, egress-policy, events, secrets, store or tools");
    syntax.argument("NAME", &name, "Lower-case letters, digits and -");
    syntax.option("--dir", &folder, "DIR", "Where the project goes; ./NAME by default");
  }

  [[nodiscard]] int run() const {
    check_name();
    const Path project = folder.value_or(name);
    const std::map<Path, std::string> files = project_files();
    if (fs::exists(fs::symlink_status(project)) &&
        !(fs::is_directory(project) && fs::is_empty(project))) {
      throw Error(Code::kConflict, concat(quote(project.native()),
                                          " is in the way; choose another place with --dir"));
    }

    fs::create_directories(project);
    for (const auto& [file, text] : files) {
      write_blocking(open_file(project / file, O_WRONLY | O_CREAT | O_EXCL, 0666).get(), text);
    }
    print_line(project.native());
    complain(concat("to build, test and load it, see ", project / "README.md"));
    return 0;
  }

  void check_name() const {
    const bool is_plain =
        !name.empty() && name.size() <= kMaxNameLength && name[0] >= 'a' &&
        name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-") == std::string::npos;
    if (!is_plain) {
      throw Error(Code::kInvalidArgument,
                  concat(quote(name), " cannot name a plugin; use up to ", kMaxNameLength,
                         " lower-case letters, digits and -, and begin with a letter"));
    }
    if (fs::exists(support_dir / "plugins" / (name + ".so"))) {
      throw Error(Code::kConflict, concat("Cloche has a plugin ", quote(name), " of its own"));
    }
  }

  [[nodiscard]] Path kind_folder() const {
    const std::map<std::string, std::string> other_words{{"egress", "egress-policy"},
                                                         {"policy", "egress-policy"},
                                                         {"secret", "secrets"},
                                                         {"tool", "tools"}};
    const std::string meant = other_words.contains(kind) ? other_words.at(kind) : kind;

    std::vector<std::string> kinds;
    for (const fs::directory_entry& entry : fs::directory_iterator(templates)) {
      kinds.push_back(entry.path().filename());
    }
    std::erase(kinds, kCommon);
    std::ranges::sort(kinds);
    if (std::ranges::count(kinds, meant) == 0) {
      throw Error(Code::kInvalidArgument,
                  concat(quote(kind), " is not a kind of plugin; ", suggest(kind, kinds)));
    }
    return templates / meant;
  }

  [[nodiscard]] std::map<Path, std::string> project_files() const {
    const Path own = kind_folder();
    const std::map<std::string, std::string> blanks{
        {"@NAME@", name},
        {"@PREFIX@", support_dir.parent_path().parent_path()},
        {"@SCHEMAS@", fs::exists(own / "tools.schema.json") ? "config tools" : "config"}};

    std::map<Path, std::string> files;
    for (const Path& source : {templates / kCommon, own}) {
      for (const fs::directory_entry& entry : fs::directory_iterator(source)) {
        std::string& text = files[entry.path().filename()] = read_file(entry);
        for (const auto& [blank, value] : blanks) {
          text = replaced(text, blank, value);
        }
      }
    }
    return files;
  }

  Path support_dir = ConfigFlag().node_command("").support_dir;
  Path templates = support_dir / "plugin-templates";
  std::string kind;
  std::string name;
  std::optional<std::string> folder;
};

std::string explain_end(int status) {
  if (status == kKilled + SIGALRM) {
    return "it never answered a call, or blocked the event loop; no further check ran";
  }
  const std::string cause = status > kKilled ? concat("SIG", ::sigabbrev_np(status - kKilled))
                                             : concat("the status ", status);
  return concat("the node ended with ", cause, "; no further check ran");
}

struct Check {
  void declare(Syntax& syntax) {
    syntax.argument("FILE", &file, "The plugin's shared object");
    syntax.option("--config", &config.file, "FILE", "A config that has the plugin's settings");
    syntax.json(json);
    syntax.footer("It runs the plugin's code on this host, as a node would.");
  }

  [[nodiscard]] int run() const {
    const std::vector<Finding> findings = examine();
    json ? print_line(encode(findings)) : show(findings);
    return count(findings, Verdict::kFailed) > 0 ? kExitFailed : 0;
  }

  [[nodiscard]] std::vector<Finding> examine() const {
    NodeCommand command = config.node_command("");
    command.plugin_on_trial = file;
    command.set("pool", "keep_warm", false);
    LocalNode node(command);

    std::vector<Finding> findings;
    for (const std::string_view line : split(node.report(), "\n")) {
      if (!findings.empty() && !findings.back().verdict) {
        findings.pop_back();
      }
      findings.push_back(decode<Finding>(line));
    }
    if (Finding& last = findings.back(); !last.verdict) {
      last.verdict = Verdict::kFailed;
      last.detail = explain_end(node.stop());
    }
    return findings;
  }

  static std::ptrdiff_t count(const std::vector<Finding>& findings, Verdict verdict) {
    return std::ranges::count(findings, verdict, &Finding::verdict);
  }

  static void show(const std::vector<Finding>& findings) {
    Table rows;
    for (const Finding& finding : findings) {
      rows.push_back(
          {concat(name_of(finding.verdict.value())), finding.interface, finding.promise});
      for (const std::string_view line : split(finding.detail, "\n")) {
        rows.push_back({"", "", concat("  ", line)});
      }
    }
    print_table(rows);
    print_line(concat(count(findings, Verdict::kPassed), " passed, ",
                      count(findings, Verdict::kFailed), " failed, ",
                      count(findings, Verdict::kSkipped), " skipped"));
  }

  std::string file;
  ConfigFlag config;
  bool json = false;
};

}  // namespace

void add_plugin_commands(Syntax& root) {
  Syntax plugin = root.group("plugin", "Write and check plugins");
  plugin.add<New>("new", "Write a project for a plugin");
  plugin.add<Check>("check", "Run the contract suite of each interface that a plugin provides");
}

}  // namespace cloche::cli
