// How a command says what it takes. This is the only door to CLI11, which is slow to compile.
//
// A command is a struct with two functions. declare(Syntax&) binds its members to flags and
// arguments, and run() returns its exit code or throws.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

namespace CLI {  // NOLINT(readability-identifier-naming)
class App;
}

namespace cloche::cli {

inline constexpr int kExitFailed = 1;
inline constexpr int kExitUsage = 2;

// For commands whose other codes are the workload's.
inline constexpr int kExitClocheFailed = 125;

// A command as it was declared, for completion and the manual.
struct Outline {
  struct Parameter {
    std::vector<std::string> names;  // Those of a flag have their dashes.
    std::string value;               // What a flag takes, if anything.
    std::string description;
    bool is_required = false;
    bool repeats = false;
  };

  std::string name;
  std::string description;
  std::string footer;
  std::vector<Parameter> flags;
  std::vector<Parameter> arguments;
  bool takes_workload = false;
  std::vector<Outline> commands;
};

class Syntax {
 public:
  // A list is a flag that repeats, or all the remaining arguments.
  using Value = std::variant<std::string*, std::optional<std::string>*, std::vector<std::string>*,
                             std::int64_t*, std::optional<std::int64_t>*>;

  // Has `declare` add the commands, and runs the one that `arguments` ask for.
  static int execute(std::span<char*> arguments, void (*declare)(Syntax&));

  Syntax group(const char* name, const char* description);

  template <class Command>
  void add(const char* name, const char* description) {
    const auto command = std::make_shared<Command>();
    Syntax syntax = group(name, description);
    command->declare(syntax);
    syntax.on_run([command] { return command->run(); });
  }

  void flag(const char* name, bool& value, const char* description);
  void option(const char* name, Value value, const char* type, const char* description);
  void argument(const char* name, Value value, const char* description);
  void optional_argument(const char* name, Value value, const char* description);
  void footer(const char* text);

  // Leaves a command that only programs use out of the help.
  void hide();

  // Of the whole program. Call it when a command runs, and all have been declared.
  [[nodiscard]] Outline outline() const;

  // For a group: the command that is meant when its first word is none of its commands.
  void defaults_to(const char* name);

  // What follows "--", to the letter.
  void workload(std::vector<std::string>& words);

  // The exit code for its failures and for bad usage, where the usual ones would be ambiguous.
  void fails_with(int code);

  // Common ones.
  void sandbox(std::string& id) { argument("ID", &id, "The sandbox"); }
  void json(bool& value) { flag("--json", value, "Print JSON"); }
  void user(std::optional<std::string>& value) {
    option("--user", &value, "USER", "A name or uid, with an optional :group");
  }

 private:
  struct Table;

  Syntax(CLI::App& app, Table& table) : app_(&app), table_(&table) {}
  void on_run(std::function<int()> run);
  [[nodiscard]] Outline outline_of(const CLI::App& command) const;

  CLI::App* app_;
  Table* table_;
};

}  // namespace cloche::cli
