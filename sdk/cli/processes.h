// Subcommands that `cloche process` and `cloche session` share, a session being a process too.
#pragma once

#include "sdk/cli/commands.h"

namespace cloche::cli {

struct ListProcesses : Query<routes::kListProcesses> {
  void declare(Syntax& syntax) { begin(syntax); }
  [[nodiscard]] int run() const;
};

struct RemoveProcesses {
  void declare(Syntax& syntax);
  [[nodiscard]] int run() const;

  std::string id;
  std::vector<std::string> process_ids;
};

}  // namespace cloche::cli
