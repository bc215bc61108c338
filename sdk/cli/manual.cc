// `cloche manual`: the part of the man page that describes the commands. The build runs it, and
// adds packaging/manual.roff.
#include "sdk/cli/commands.h"

namespace cloche::cli {
namespace {

// Plain text, as a line of roff.
std::string escaped(std::string_view text) {
  std::string line = "\\&";
  for (const char c : text) {
    line += c == '\\' ? "\\e" : concat(c == '-' ? "\\" : "", c);
  }
  return line;
}

std::string usage_of(const Outline& command) {
  std::string usage = command.flags.size() > 1 ? " [FLAG...]" : "";
  for (const Outline::Parameter& argument : command.arguments) {
    const std::string word = concat(argument.names.at(0), argument.repeats ? "..." : "");
    usage += argument.is_required ? concat(" ", word) : concat(" [", word, "]");
  }
  return usage + (command.takes_workload ? " -- COMMAND..." : "");
}

void print_parameters(const std::vector<Outline::Parameter>& parameters) {
  for (const Outline::Parameter& parameter : parameters) {
    if (parameter.names.back() != "--help") {
      print_line(concat(".TP\n\\fB", escaped(join(parameter.names, ", ")), "\\fR",
                        parameter.value.empty() ? "" : " ", escaped(parameter.value), "\n",
                        escaped(parameter.description)));
    }
  }
}

void print_command(const Outline& command, const std::string& words) {
  if (command.commands.empty()) {
    print_line(concat(".SS ", escaped(words + usage_of(command)), "\n",
                      escaped(trim(concat(command.description, ". ", command.footer)))));
    print_parameters(command.arguments);
    print_parameters(command.flags);
  }
  for (const Outline& inner : command.commands) {
    print_command(inner, concat(words, " ", inner.name));
  }
}

struct Manual {
  void declare(Syntax& own) {
    own.hide();
    syntax = own;
  }

  [[nodiscard]] int run() const {
    const Outline root = syntax->outline();
    print_line(".TH CLOCHE 1 \"\" \"Cloche " CLOCHE_VERSION "\"");
    print_line(".SH NAME\ncloche \\- run untrusted code in sandboxes");
    print_line(".SH SYNOPSIS\n.B cloche\n.I COMMAND\n.RI [ ARGUMENT ...]");
    print_line(concat(".SH DESCRIPTION\n", escaped(root.description)));
    print_line("Every command takes\n.BR \\-\\-help .");
    print_parameters(root.flags);
    print_line(".SH COMMANDS");
    print_command(root, root.name);
    return 0;
  }

  std::optional<Syntax> syntax;
};

}  // namespace

void add_manual_command(Syntax& root) {
  root.add<Manual>("manual", "Print the man page");
}

}  // namespace cloche::cli
