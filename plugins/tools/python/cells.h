// run_python_cell.
#pragma once

#include <map>
#include <string>

#include "cloche/api/python.h"
#include "plugins/tools/python/kernel.h"

namespace cloche::python {

class Cells {
 public:
  Cells(const Config& config, Environments& environments)
      : config_(&config), environments_(&environments) {}

  Task<tools::Answer<CellResult>> run(tools::Run& run, CellArguments arguments);

  void forget(const std::string& session) { homes_.erase(session); }

 private:
  // The sandbox of a session's cells that name none.
  struct Home {
    Turnstile making{1};
    std::optional<tools::Box> box;
  };

  static Task<tools::Box> enter(Home& home, const api::ToolContext& context, CellResult& result);
  Task<Environment> environment_for(tools::Run& run, Needs needs);
  Task<> run_in(const tools::Box& box, tools::Run& run, const CellArguments& arguments,
                const Environment& environment, tools::Answer<CellResult>& answer);

  const Config* config_;
  Environments* environments_;
  std::map<std::string, std::shared_ptr<Home>> homes_;
};

}  // namespace cloche::python
