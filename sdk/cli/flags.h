// Flags that several commands share, and their meaning in the API's terms.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "sdk/cli/egress.h"
#include "sdk/cli/syntax.h"
#include "sdk/cpp/local_node.h"

namespace cloche::cli {

struct ConfigFlag {
  void declare(Syntax& syntax);
  [[nodiscard]] NodeCommand node_command(std::string mode) const;

  // Says so if it was given for a node that has its own.
  void warn_if_given() const;

  bool operator==(const ConfigFlag&) const = default;

  std::optional<std::string> file;
};

// For a command that takes only --config and --json.
struct ReportFlags {
  void declare(Syntax& syntax) {
    config.declare(syntax);
    syntax.json(json);
  }

  ConfigFlag config;
  bool json = false;
};

// What --copy or --copy-out names.
struct CopyPair {
  std::string from;
  std::string to;
};

struct SandboxFlags {
  // --env is the caller's to declare, since it may be a command's too.
  void declare(Syntax& syntax);
  void declare_machine(Syntax& syntax);  // Only those of its backend and size.
  [[nodiscard]] api::SandboxSpec spec(const std::vector<std::string>& env) const;

  // Throws if a source is missing.
  [[nodiscard]] std::vector<CopyPair> copies_in() const;

  // For a path of the user's that we use after code has run. Throws if that code could change it.
  void require_apart_from_mounts(const Path& path, std::string_view flag) const;

  // A node of our own, which shares the folders of --mount with the sandboxes that `plugin` makes.
  [[nodiscard]] NodeCommand private_node(const std::string& plugin) const;

  // If not, it is to be a private one. Throws if that would lack what the flags name.
  [[nodiscard]] bool uses_running_node() const;

  // For a node that runs already. Throws for what only its operator can set.
  void check_for_running_node() const;

  bool operator==(const SandboxFlags&) const = default;

  ConfigFlag config;
  api::SandboxSpec given;
  std::optional<std::string> min_isolation;
  std::optional<std::string> memory;
  std::optional<std::string> disk;
  std::optional<std::string> ttl;
  std::optional<std::string> hibernate_after;
  std::optional<std::string> archive_after;
  std::vector<std::string> labels;
  std::vector<std::string> copies;
  std::vector<std::string> mounts;
  std::vector<std::string> volumes;
  EgressFlags egress;
};

// Where, as whom and with what variables a program runs.
struct ProgramFlags {
  void declare(Syntax& syntax);

  // For a Command, a TerminalSpec or a SessionSpec.
  template <class Spec>
  [[nodiscard]] Spec as() const {
    return {.cwd = cwd, .env = variables(), .user = user};
  }

  [[nodiscard]] Labels variables() const;

  std::optional<std::string> cwd;
  std::vector<std::string> env;
  std::optional<std::string> user;
};

struct WorkloadFlags {
  void declare(Syntax& syntax);

  // These throw if none was given.
  void require_words() const;
  [[nodiscard]] api::Command command(const ProgramFlags& program) const;

  [[nodiscard]] std::optional<double> timeout_seconds() const;

  std::optional<std::string> timeout;
  std::vector<std::string> words;
};

void declare_env(Syntax& syntax, std::vector<std::string>& env);

// A host's path may hold colons, so the sandbox's is the part after the last, or before the first.
CopyPair parse_copy_in(const std::string& text);
CopyPair parse_copy_out(const std::string& text);

}  // namespace cloche::cli
