#include "plugins/tools/python/scripts.h"

#include "cloche/tools/content.h"
#include "plugins/tools/python/output_files.h"

namespace cloche::python {
namespace {

constexpr double kCheckSeconds = 60;
constexpr std::size_t kFaultBytes = 2000;

Task<> run_script(tools::Run& run, Runner& runner, const ScriptArguments& arguments,
                  tools::Answer<ScriptResult>& answer) {
  const double timeout = run.timeout_seconds(arguments.timeout_seconds);

  // A first install may take long enough for the user to change a file, so the copies come last.
  const api::ToolSandbox sandbox{.context = run.context, .sandbox_id = runner.box().id()};
  const api::Furnishing furnishing = co_await call(api::toolbox::kFurnish, sandbox);
  api::Listing copied;
  if (furnishing.has_copies) {
    co_await quietly(keep(OutputFiles::list(runner.box(), run.context), copied));
  }

  tools::Output output(run);
  const api::CommandResult ending =
      co_await runner.run(Action::kRun, arguments.script, timeout, output);

  ScriptResult& result = answer.structured;
  result.outcome = ending.outcome;
  result.exit_code = ending.exit_code;
  result.timed_out = ending.outcome == api::Outcome::kTimedOut;
  result.duration_ms = ending.duration_ms;
  output.fill(result);
  answer.content.push_back(tools::text_content(tools::describe(ending)));

  if (const auto remedy = tools::remedy_for(ending.outcome, run, timeout)) {
    result.notes.push_back(*remedy);
    answer.is_error = true;
  }
  if (ending.exit_code != 0 &&
      ending.error_output.find("\nModuleNotFoundError") != std::string::npos) {
    result.notes.emplace_back("Name the package that has that module in `dependencies`.");
  }

  const std::vector<api::Denial> none;
  const std::vector<std::string> denials = co_await tools::describe_denials(runner.box(), none);
  result.notes.insert(result.notes.end(), denials.begin(), denials.end());

  OutputFiles files = co_await OutputFiles::since(runner.box(), run.context, copied);
  files.move_to(answer);
}

std::string describe(const Validation& validation) {
  if (validation.reason) {
    return "INVALID: " + *validation.reason;
  }

  std::string text = "VALID";
  if (validation.requires_python) {
    text += "\nrequires-python: " + *validation.requires_python;
  }
  const std::vector<std::string>& names = validation.dependencies;
  text += names.empty()
              ? "\ndependencies: none"
              : concat("\ndependencies (", names.size(), "):\n  - ", join(names, "\n  - "));
  if (!validation.warnings.empty()) {
    text += "\nwarnings:\n  - " + join(validation.warnings, "\n  - ");
  }
  return text;
}

Task<> use_when_ready(Runner& runner, const std::function<Task<>(Runner&)>& use) {
  co_await runner.until_ready();
  co_await guarded(use(runner), runner.box().keep_alive());
}

}  // namespace

Task<tools::Answer<ScriptResult>> Scripts::execute(tools::Run& run, ScriptArguments arguments) {
  const Needs needs = Needs::of(arguments.script, arguments.dependencies, *config_);
  const Environment environment = co_await environments_->prepare(run, needs);

  tools::Answer<ScriptResult> answer{.structured = {.notes = needs.warnings}};
  const Use use = [&](Runner& runner) { return run_script(run, runner, arguments, answer); };
  co_await running_.run(with_runner(run, environment, use));

  tools::add_notes(answer.content, answer.structured.notes);
  co_return answer;
}

Task<tools::Answer<Validation>> Scripts::validate(tools::Run& run, ValidationArguments arguments) {
  Needs needs;
  const std::optional<std::string> fault = co_await find_fault(run, arguments, needs);

  const Validation validation{.valid = !fault,
                              .reason = fault,
                              .requires_python = needs.requires_python,
                              .dependencies = needs.requirements,
                              .warnings = needs.warnings};
  co_return tools::Answer<Validation>{.structured = validation,
                                      .content = {tools::text_content(describe(validation))}};
}

// Only the interpreter that would run a script can judge its syntax.
Task<std::optional<std::string>> Scripts::find_fault(tools::Run& run,
                                                     const ValidationArguments& arguments,
                                                     Needs& needs) {
  try {
    needs = Needs::of(arguments.script, arguments.dependencies, *config_);
  } catch (const Error& error) {
    co_return error.what();
  }

  if (needs.requires_python) {
    const Survey* survey = co_await environments_->survey(run);
    try {
      std::ignore = environments_->pick(*survey, needs.requires_python);
    } catch (const Error& error) {
      co_return error.what();
    }
  }

  const Environment environment = co_await environments_->choose(run, needs.requires_python);
  tools::Output output(run, kFaultBytes);
  api::CommandResult ending;
  const Use check = [&](Runner& runner) {
    return keep(runner.run(Action::kCheck, arguments.script, kCheckSeconds, output), ending);
  };
  co_await running_.run(with_runner(run, environment, check));

  if (ending.exit_code == 0) {
    co_return std::nullopt;
  }
  co_return ending.output.empty()
      ? concat("Python could not compile it (", name_of(ending.outcome), ")")
      : std::string(trim(ending.output));
}

Task<> Scripts::warm_up(api::ToolContext context) {
  if (config_->warm == 0 || !config_->warm_at_start) {
    co_return;
  }

  tools::Run run{.context = std::move(context), .progress = tools::Progress()};
  const Environment environment = co_await environments_->choose(run, std::nullopt);
  Mounting mounting;
  const Launch launch = co_await launch_for(run.context, environment, mounting);
  shelves_.restock(launch);
}

Task<Launch> Scripts::launch_for(const api::ToolContext& context, const Environment& environment,
                                 Mounting& mounting) const {
  mounting =
      co_await environments_->mounting_for(context.caller, context.sandbox, environment.layers());

  Launch launch{.order = {.context = context, .mounts = mounting.mounts, .ahead = true},
                .python = environment.python(),
                .versions = {environment.image_digest}};
  launch.order.context.sandbox.labels[tools::kRoleLabel] = "python-script";
  for (const LayerPtr& layer : environment.layers()) {
    launch.versions.push_back(layer->id);
  }

  // A template can be replaced.
  if (context.sandbox.template_name) {
    const api::Shape shape = co_await tools::shape_of(context.caller, context.sandbox);
    launch.versions.push_back(shape.snapshot.value_or(""));
  }
  co_return launch;
}

Task<> Scripts::with_runner(const tools::Run& run, const Environment& environment, Use use) {
  Mounting mounting;
  const Launch launch = co_await launch_for(run.context, environment, mounting);
  const std::shared_ptr<Runner> runner = shelves_.take(launch);
  co_await and_then(use_when_ready(*runner, use), retire(runner, launch));
}

Task<> Scripts::retire(std::shared_ptr<Runner> runner, const Launch& launch) {
  runner->dismiss();
  if (!runner->is_ready()) {
    co_return;
  }

  shelves_.restock(launch);
  if (!launch.order.context.sandbox.volumes.empty()) {
    co_await runner->box().discard();  // The next call may want them.
  }
}

}  // namespace cloche::python
