// `cloche complete -- WORD...`, which the scripts in packaging/completions call. It prints what the
// last word could become, a line each, with a description after a tab.
#include <algorithm>

#include "sdk/cli/commands.h"

namespace cloche::cli {
namespace {

// Someone has pressed a key, and waits.
constexpr auto kNodeTimeout = std::chrono::milliseconds(500);

using Choices = std::vector<std::pair<std::string, std::string>>;

// Where the words so far have led.
struct Position {
  const Outline* command;
  std::size_t arguments = 0;
  bool awaits_value = false;
};

bool takes_value(const Outline& command, const std::string& word) {
  return std::ranges::any_of(command.flags, [&word](const Outline::Parameter& flag) {
    return !flag.value.empty() && std::ranges::count(flag.names, word) > 0;
  });
}

Position follow(const Outline& root, std::span<const std::string> words) {
  Position position{.command = &root};
  for (const std::string& word : words) {
    const std::vector<Outline>& commands = position.command->commands;
    if (std::exchange(position.awaits_value, false)) {
      continue;
    }

    if (word.starts_with('-')) {
      position.awaits_value = takes_value(*position.command, word);
    } else if (const auto inner = std::ranges::find(commands, word, &Outline::name);
               inner != commands.end()) {
      position = {.command = &*inner};
    } else {
      ++position.arguments;
    }
  }
  return position;
}

bool wants_sandbox(const Position& position) {
  const std::vector<Outline::Parameter>& arguments = position.command->arguments;
  if (arguments.empty()) {
    return false;
  }
  const Outline::Parameter& next = arguments[std::min(position.arguments, arguments.size() - 1)];
  return next.names.at(0) == "ID" && (position.arguments < arguments.size() || next.repeats);
}

Choices choices_at(const Position& position, std::string_view word) {
  Choices choices;
  if (position.awaits_value) {
    return choices;
  }

  if (word.starts_with('-')) {
    for (const Outline::Parameter& flag : position.command->flags) {
      choices.emplace_back(flag.names.back(), flag.description);
    }
  } else if (wants_sandbox(position)) {
    for (const api::Sandbox& sandbox : connect().with_timeout(kNodeTimeout).list()) {
      choices.emplace_back(sandbox.id, concat(sandbox.backend, ", ", name_of(sandbox.state)));
    }
  } else if (position.arguments == 0) {
    for (const Outline& command : position.command->commands) {
      choices.emplace_back(command.name, command.description);
    }
  }
  return choices;
}

struct Complete {
  void declare(Syntax& own) {
    own.hide();
    own.workload(words);
    syntax = own;
  }

  [[nodiscard]] int run() const {
    if (words.empty()) {
      return 0;
    }

    // What follows -- is the workload's.
    const std::span<const std::string> earlier(words.begin(), words.end() - 1);
    if (std::ranges::count(earlier, "--") > 0) {
      return 0;
    }

    const Outline root = syntax->outline();
    for (const auto& [choice, description] : choices_at(follow(root, earlier), words.back())) {
      if (choice.starts_with(words.back())) {
        print_line(concat(printable(choice), "\t", printable(description)));
      }
    }
    return 0;
  }

  std::optional<Syntax> syntax;
  std::vector<std::string> words;
};

}  // namespace

void add_completion_command(Syntax& root) {
  root.add<Complete>("complete", "List what a shell can complete a word to");
}

}  // namespace cloche::cli
