// cloche: the command line. This file only parses it.
#include <algorithm>
#include <span>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include "sdk/cli/commands.h"
#include "sdk/cli/output.h"

namespace cloche::cli {
namespace {

constexpr int kExitFailed = 1;
constexpr int kExitUsage = 2;

// For `run` and `exec`, whose other codes are the command's.
constexpr int kExitClocheFailed = 125;

constexpr int kDefaultRounds = 10;

using Handler = int (*)(const Flags&);

class CommandLine {
 public:
  CommandLine() {
    app_.set_version_flag("--version", CLOCHE_VERSION);
    app_.require_subcommand(0, 1);
    add_sandbox_commands();
    add_node_commands();
  }

  int execute(std::span<char*> arguments) {
    // What follows "--" is the command's, to the letter.
    const auto dashes = std::ranges::find(arguments, std::string_view("--"));
    flags_.command.assign(dashes == arguments.end() ? dashes : dashes + 1, arguments.end());

    const std::string_view name = arguments.size() > 1 ? arguments[1] : "";
    const bool runs_a_command = name == "run" || name == "exec";
    try {
      app_.parse(static_cast<int>(dashes - arguments.begin()), arguments.data());
      if (app_.get_subcommands().empty()) {
        throw CLI::CallForHelp();
      }
      if (!runs_a_command && !flags_.command.empty()) {
        throw CLI::ExtrasError(flags_.command);
      }
      return handlers_.at(app_.get_subcommands().front())(flags_);
    } catch (const CLI::Success& request) {
      return app_.exit(request);
    } catch (const CLI::ParseError& error) {
      const bool misplaced =
          runs_a_command && dynamic_cast<const CLI::ExtrasError*>(&error) != nullptr;
      complain(
          concat(error.what(), misplaced ? "; the command goes after --" : "", "; see --help"));
      return runs_a_command ? kExitClocheFailed : kExitUsage;
    } catch (const std::exception& error) {
      complain(error.what());
      return runs_a_command ? kExitClocheFailed : kExitFailed;
    }
  }

 private:
  CLI::App& add(const char* name, Handler handler, const char* description) {
    CLI::App* command = app_.add_subcommand(name, description);
    handlers_[command] = handler;
    return *command;
  }

  static void add_text(CLI::App& command, const char* name, std::string& value, const char* type,
                       const char* description) {
    // An unset shell variable must not quietly switch a flag off.
    const auto refuse_empty = [](const std::string& text) {
      return text.empty() ? "the value is empty" : "";
    };
    command.add_option(name, value, description)->type_name(type)->check(refuse_empty);
  }

  static void add_pairs(CLI::App& command, const char* name, std::vector<std::string>& pairs,
                        const char* description) {
    command.add_option(name, pairs, description)->type_name("NAME=VALUE")->allow_extra_args(false);
  }

  void add_json(CLI::App& command) { command.add_flag("--json", flags_.json, "Print JSON"); }

  void add_config(CLI::App& command) {
    add_text(command, "--config", flags_.config, "FILE", "The node's config file");
  }

  void add_sandbox_flags(CLI::App& command) {
    add_config(command);
    add_text(command, "--backend", flags_.backend, "NAME", "auto, microvm or namespace");
    add_text(command, "--min-isolation", flags_.min_isolation, "LEVEL",
             "Refuse less than namespace, emulated-vm, gvisor or kvm");
    add_text(command, "--image", flags_.image, "NAME", "The root file system");
    add_text(command, "--cpus", flags_.cpus, "COUNT", "How many CPUs");
    add_text(command, "--memory", flags_.memory, "SIZE", "Such as 512M or 2G");
    add_text(command, "--disk", flags_.disk, "SIZE", "Room for files that it writes");
    add_text(command, "--ttl", flags_.ttl, "SECONDS", "Delete it after this long; 0 is never");
    add_pairs(command, "--env", flags_.env, "Set a variable");
    add_pairs(command, "--label", flags_.labels, "Add a label");
  }

  void add_command_flags(CLI::App& command) {
    add_text(command, "--timeout", flags_.timeout, "SECONDS", "Kill the command after this long");
    add_text(command, "--cwd", flags_.cwd, "DIR", "Its working directory");
    add_text(command, "--user", flags_.user, "USER", "A name or uid, with an optional :group");
    command.footer("The command follows --.");
  }

  void add_sandbox_commands() {
    CLI::App& run = add("run", cli::run, "Run one command in a fresh sandbox");
    add_sandbox_flags(run);
    add_command_flags(run);

    CLI::App& create = add("create", cli::create, "Create a sandbox on the node, and print its id");
    add_sandbox_flags(create);
    add_json(create);

    CLI::App& exec = add("exec", cli::exec, "Run a command in a sandbox");
    exec.add_option("ID", flags_.ids, "The sandbox")
        ->required()
        ->expected(1)
        ->allow_extra_args(false);
    add_pairs(exec, "--env", flags_.env, "Set a variable");
    add_command_flags(exec);

    CLI::App& list = add("ls", cli::list, "List sandboxes");
    add_pairs(list, "--label", flags_.labels, "Only those with this label");
    add_json(list);

    CLI::App& remove = add("rm", cli::remove, "Delete sandboxes");
    remove.add_option("ID", flags_.ids, "The sandboxes");
    add_pairs(remove, "--label", flags_.labels, "All with this label");
  }

  void add_node_commands() {
    CLI::App& serve = add("serve", cli::serve, "Run a node");
    add_config(serve);
    add_text(serve, "--listen", flags_.listen, "HOST:PORT",
             "Or unix:PATH; 127.0.0.1:7070 by default");
    add_text(serve, "--data-dir", flags_.data_dir, "DIR",
             "Where it keeps its records; clients find it with CLOCHE_DATA_DIR");

    CLI::App& plugins = add("plugins", cli::plugins, "List plugins, and why any is not running");
    add_config(plugins);
    add_json(plugins);

    CLI::App& doctor =
        add("doctor", cli::doctor, "Say what works on this host, why not, and the fix");
    add_config(doctor);
    add_json(doctor);

    CLI::App& bench = add("bench", cli::bench, "Measure speed and memory against bare baselines");
    add_text(bench, "--backend", flags_.backend, "NAME", "Only namespace, or only microvm");
    bench.add_option("--rounds", flags_.rounds, "More rounds give steadier figures")
        ->check(CLI::Range(1, 1000));
    add_json(bench);
  }

  CLI::App app_{"Cloche runs untrusted code in microVMs and namespace sandboxes.", "cloche"};
  Flags flags_{.rounds = kDefaultRounds};
  std::map<const CLI::App*, Handler> handlers_;
};

}  // namespace
}  // namespace cloche::cli

int main(int argc, char** argv) {
  try {
    cloche::open_standard_streams();
    return cloche::cli::CommandLine().execute({argv, static_cast<std::size_t>(argc)});
  } catch (const std::exception& error) {
    cloche::cli::complain(error.what());
    return cloche::cli::kExitClocheFailed;
  }
}
