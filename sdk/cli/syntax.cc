#include "sdk/cli/syntax.h"

#include <algorithm>
#include <map>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include "cloche/error.h"
#include "sdk/cli/output.h"

namespace cloche::cli {
namespace {

struct Behaviour {
  std::string usual_command;
  std::function<int()> run;
  std::vector<std::string>* workload = nullptr;
  std::optional<int> failure_code;
};

template <class Target>
void assign(Target& target, const char* name, const CLI::results_t& texts) {
  if constexpr (std::is_same_v<Target, std::vector<std::string>>) {
    target = texts;
  } else if constexpr (std::is_assignable_v<Target&, std::string>) {
    target = texts.back();
  } else if (const std::optional<std::int64_t> number = parse_integer(trim(texts.back()))) {
    target = number.value_or(0);
  } else {
    throw Error(Code::kInvalidArgument,
                concat(name, " takes a whole number, not ", quote(texts.back())));
  }
}

// CLI11's own conversions would read "[a,b]" as a list and "010" as octal.
CLI::Option& bind(CLI::App& app, const char* name, Syntax::Value value, const char* description) {
  const auto store = [name, value](const CLI::results_t& texts) {
    std::visit([&](auto* target) { assign(*target, name, texts); }, value);
    return true;
  };

  CLI::Option& option = *app.add_option(name, CLI::callback_t(store), description);
  if (std::holds_alternative<std::vector<std::string>*>(value)) {
    option.take_all();
  }
  return option;
}

// The innermost command that the first words name.
CLI::App& named_command(CLI::App& root, std::span<char*> arguments) {
  CLI::App* command = &root;
  for (const char* word : arguments.subspan(1)) {
    const auto found =
        command->get_subcommands([word](CLI::App* one) { return one->check_name(word); });
    if (found.empty()) {
      break;
    }
    command = found.front();
  }
  return *command;
}

bool is_listed(const CLI::App* command) {
  return !command->get_group().empty();
}

Outline::Parameter describe(const CLI::Option& option) {
  Outline::Parameter parameter{
      .value = option.get_expected_max() > 0 ? option.get_type_name() : "",
      .description = option.get_description(),
      .is_required = option.get_required(),
      .repeats = option.get_multi_option_policy() == CLI::MultiOptionPolicy::TakeAll};

  const std::string names = option.get_name(true, !option.get_positional());
  for (const std::string_view name : split(names, ",")) {
    parameter.names.emplace_back(name);
  }
  return parameter;
}

// For a group that was given none of its commands.
void refuse_unknown_command(const CLI::App& group) {
  std::vector<std::string> names;
  for (const CLI::App* command : group.get_subcommands(is_listed)) {
    names.push_back(command->get_name());
  }
  if (const std::vector<std::string> rest = group.remaining(); !rest.empty()) {
    throw CLI::ValidationError(
        concat(quote(rest.front()), " is not a command; ", suggest(rest.front(), names)));
  }
}

}  // namespace

struct Syntax::Table : std::map<const CLI::App*, Behaviour> {};

int Syntax::execute(std::span<char*> arguments, void (*declare)(Syntax&)) {
  CLI::App root("Cloche runs untrusted code in microVMs and namespace sandboxes.", "cloche");
  root.set_version_flag("--version", CLOCHE_VERSION);
  root.require_subcommand(0, 1);
  Table table;
  Syntax syntax(root, table);
  declare(syntax);

  std::vector<char*> words(arguments.begin(), arguments.end());
  if (std::string& usual = table[&named_command(root, words)].usual_command;
      !usual.empty() && words.size() > 2 && words[2] != std::string_view("--help") &&
      words[2] != std::string_view("-h")) {
    words.insert(words.begin() + 2, usual.data());
    arguments = words;
  }

  CLI::App& command = named_command(root, arguments);
  const Behaviour& behaviour = table[&command];
  if (const auto dashes = std::ranges::find(arguments, std::string_view("--"));
      dashes != arguments.end() && behaviour.workload != nullptr) {
    behaviour.workload->assign(dashes + 1, arguments.end());
    arguments = {arguments.begin(), dashes};
  }

  try {
    command.prefix_command(!behaviour.run);
    root.parse(static_cast<int>(arguments.size()), arguments.data());
    if (!behaviour.run) {
      refuse_unknown_command(command);
      throw CLI::CallForHelp();
    }
    return behaviour.run();
  } catch (const CLI::Success& request) {
    return root.exit(request);
  } catch (const CLI::ParseError& error) {
    const bool misplaced =
        behaviour.workload != nullptr && dynamic_cast<const CLI::ExtrasError*>(&error) != nullptr;
    const std::string_view cause = error.what();
    complain(concat(cause, misplaced ? "; the command goes after --" : "",
                    cause.ends_with('?') ? "" : "; see --help"));
    return behaviour.failure_code.value_or(kExitUsage);
  } catch (const std::exception& error) {
    complain(error.what());
    return behaviour.failure_code.value_or(kExitFailed);
  }
}

Syntax Syntax::group(const char* name, const char* description) {
  return {*app_->add_subcommand(name, description), *table_};
}

void Syntax::flag(const char* name, bool& value, const char* description) {
  app_->add_flag(name, value, description);
}

void Syntax::option(const char* name, Value value, const char* type, const char* description) {
  // An unset shell variable must not quietly switch a flag off.
  const auto refuse_empty = [](const std::string& text) {
    return text.empty() ? "the value is empty" : "";
  };
  bind(*app_, name, value, description).type_name(type)->check(refuse_empty);
}

void Syntax::argument(const char* name, Value value, const char* description) {
  optional_argument(name, value, description);
  app_->get_option(name)->required();
}

void Syntax::optional_argument(const char* name, Value value, const char* description) {
  CLI::Option& option = bind(*app_, name, value, description);
  if (std::holds_alternative<std::vector<std::string>*>(value)) {
    option.expected(1, -1)->allow_extra_args();
  }
}

void Syntax::footer(const char* text) {
  app_->footer(text);
}

void Syntax::hide() {
  app_->group("");
}

Outline Syntax::outline() const {
  const CLI::App* root = app_;
  while (root->get_parent() != nullptr) {
    root = root->get_parent();
  }
  return outline_of(*root);
}

Outline Syntax::outline_of(const CLI::App& command) const {
  Outline outline{.name = command.get_name(),
                  .description = command.get_description(),
                  .footer = command.get_footer(),
                  .takes_workload = (*table_)[&command].workload != nullptr};
  for (const CLI::Option* option : command.get_options()) {
    (option->get_positional() ? outline.arguments : outline.flags).push_back(describe(*option));
  }
  for (const CLI::App* inner : command.get_subcommands(is_listed)) {
    outline.commands.push_back(outline_of(*inner));
  }
  return outline;
}

void Syntax::defaults_to(const char* name) {
  (*table_)[app_].usual_command = name;
  app_->footer(concat("The word ", name, " can be left out."));
}

void Syntax::workload(std::vector<std::string>& words) {
  (*table_)[app_].workload = &words;
  footer("The command follows --.");
}

void Syntax::fails_with(int code) {
  (*table_)[app_].failure_code = code;
}

void Syntax::on_run(std::function<int()> run) {
  (*table_)[app_].run = std::move(run);
}

}  // namespace cloche::cli
