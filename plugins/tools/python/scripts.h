// execute_python and validate_script.
#pragma once

#include "cloche/api/python.h"
#include "plugins/tools/python/shelves.h"

namespace cloche::python {

class Scripts {
 public:
  Scripts(const Config& config, Environments& environments, TaskGroup& tasks)
      : config_(&config),
        environments_(&environments),
        shelves_(environments, config.warm, tasks),
        running_(config.max_running) {}

  Task<tools::Answer<ScriptResult>> execute(tools::Run& run, ScriptArguments arguments);
  Task<tools::Answer<Validation>> validate(tools::Run& run, ValidationArguments arguments);

  Task<> warm_up(api::ToolContext context);
  void forget(const std::string& session) { shelves_.clear(session); }

 private:
  using Use = std::function<Task<>(Runner&)>;

  Task<Launch> launch_for(const api::ToolContext& context, const Environment& environment,
                          Mounting& mounting) const;
  Task<> with_runner(const tools::Run& run, const Environment& environment, Use use);
  Task<> retire(std::shared_ptr<Runner> runner, const Launch& launch);
  Task<std::optional<std::string>> find_fault(tools::Run& run, const ValidationArguments& arguments,
                                              Needs& needs);

  const Config* config_;
  Environments* environments_;
  Shelves shelves_;
  Turnstile running_;
};

}  // namespace cloche::python
