// `cloche search` and `cloche replace`. As with grep, no match exits with 1, and an error with 2.
#include "sdk/cli/commands.h"

namespace cloche::cli {
namespace {

constexpr int kExitNoMatch = 1;
constexpr int kExitTrouble = 2;

template <class Arguments>
void declare_scope(Syntax& syntax, Arguments& arguments) {
  syntax.optional_argument("PATH", &arguments.path, "A folder or a file");
  syntax.flag("-F,--literal", arguments.literal, "Take the pattern as plain text");
  syntax.flag("-i,--ignore-case", arguments.ignore_case, "Match capital and small letters alike");
  syntax.flag("--multiline", arguments.multiline, "Match whole files, and not line by line");
  syntax.option("--include", &arguments.include, "GLOB", "Only files that match");
  syntax.option("--exclude", &arguments.exclude, "GLOB", "Leave out what matches");
  syntax.fails_with(kExitTrouble);
  syntax.footer("A pattern that starts with a dash follows --.");
}

void report_skipped(const std::vector<api::SkippedFile>& files) {
  for (const api::SkippedFile& file : files) {
    complain(concat("skipped ", quote(file.path), ": ", file.reason));
  }
}

struct Search : Query<routes::kSearch> {
  void declare(Syntax& syntax) {
    begin(syntax);
    syntax.argument("PATTERN", &arguments.pattern, "A regular expression, in RE2's syntax");
    declare_scope(syntax, arguments);
    syntax.option("--limit", &arguments.limit, "COUNT", "The most matches; 1000 by default");
  }

  [[nodiscard]] int run() const { return ask(show).matches.empty() ? kExitNoMatch : 0; }

  static void show(const api::Matches& found) {
    for (const api::Match& match : found.matches) {
      print_text(
          concat(printable(match.path), ":", match.line, ":", match.column, ":", match.text, "\n"));
    }
    report_skipped(found.skipped);
    if (found.truncated) {
      complain("there are more; narrow the search, or raise --limit");
    }
  }
};

struct Replace : Query<routes::kReplace> {
  void declare(Syntax& syntax) {
    begin(syntax);
    syntax.argument("PATTERN", &arguments.pattern, "A regular expression, in RE2's syntax");
    syntax.argument("REPLACEMENT", &arguments.replacement, "In it, \\1 to \\9 are groups");
    declare_scope(syntax, arguments);
    syntax.flag("--dry-run", arguments.dry_run, "Count, and change nothing");
  }

  [[nodiscard]] int run() const {
    const api::Replaced replaced = ask(show);
    if (!replaced.skipped.empty()) {
      return kExitTrouble;
    }
    return replaced.replacements == 0 ? kExitNoMatch : 0;
  }

  static void show(const api::Replaced& replaced) {
    for (const api::ChangedFile& file : replaced.files) {
      print_line(concat(printable(file.path), ":", file.replacements));
    }
    report_skipped(replaced.skipped);
    if (replaced.truncated) {
      complain(concat("the list is cut short; there are ", replaced.replacements, " in all"));
    } else if (replaced.replacements == 0) {
      complain(concat("nothing matched, in ", replaced.files_searched, " files"));
    }
  }
};

}  // namespace

void add_search_commands(Syntax& root) {
  root.add<Search>("search", "Find text in a sandbox's files");
  root.add<Replace>("replace", "Replace text in a sandbox's files");
}

}  // namespace cloche::cli
