#include "plugins/tools/python/builder.h"

#include "cloche/files.h"
#include "cloche/process.h"
#include "cloche/tools/output.h"
#include "plugins/tools/python/needs.h"

namespace cloche::python {
namespace {

constexpr const char* kOwnUv = "/opt/cloche/uv";
constexpr std::size_t kInstallerOutputBytes = 3000;

// uv wraps its lines, and draws a margin beside them.
bool mentions(std::string_view complaint, std::string_view phrase) {
  const std::vector<std::string_view> words = split(complaint, " \n\xE2\x94\x82");
  return join(std::vector<std::string>(words.begin(), words.end()), " ").find(phrase) !=
         std::string::npos;
}

}  // namespace

api::SandboxSpec Builder::spec_for(const api::ToolContext& context, const Config& config) {
  api::SandboxSpec scripts = context.sandbox;
  scripts.labels[tools::kRoleLabel] = "python-builder";
  return {.image = scripts.image,
          .backend = config.builder_backend ? config.builder_backend : scripts.backend,
          .min_isolation = scripts.min_isolation,
          .cpus = scripts.cpus,
          .labels = scripts.labels,
          .egress = config.builder_egress};
}

Task<> Builder::employ(tools::Run& run, const Config& config, Order order, Work work) {
  const api::CreateCall request{.caller = run.context.caller,
                                .spec = std::move(order.spec),
                                .mounts = std::move(order.mounts)};
  const api::Sandbox sandbox = co_await call(api::sandboxes::kCreate, request);

  const Builder builder(run, config, tools::Box(request.caller, sandbox.id));
  co_await and_then(guarded(builder.equip_and(work), builder.box_.keep_alive()),
                    builder.box_.discard());
}

Task<> Builder::equip_and(const Work& work) const {
  if (config_->uv_path) {
    std::string program;
    const auto load = [&] { program = read_file(*config_->uv_path); };
    co_await blocking(load);

    const api::NewFile file{.path = kOwnUv, .user = "0", .mode = "755"};
    co_await box_.write_file(file, std::move(program));
  }
  co_await work(*this);
}

Task<std::optional<std::string>> Builder::ask(std::vector<std::string> argv) const {
  const api::Command command = command_for(std::move(argv));
  const api::CommandResult result = co_await box_.operate(api::commands::kExec, command);
  co_return result.exit_code == 0 ? std::optional(std::string(trim(result.output))) : std::nullopt;
}

Task<> Builder::uv(std::vector<std::string> arguments, std::string purpose) const {
  arguments.insert(arguments.begin(), uv_program());
  const api::Command command = command_for(std::move(arguments));
  tools::Output output(*run_, kInstallerOutputBytes);
  const api::CommandResult result = co_await box_.exec(command, output);
  if (result.exit_code == 0) {
    co_return;
  }

  std::string message = concat("cannot ", purpose, ":\n", trim(result.error_output));
  const std::vector<api::Denial> denials = co_await box_.denials();
  for (const api::Denial& denial : denials) {
    message +=
        concat("\nThe builder was denied ", denial.host, ":", denial.port, ": ", denial.reason,
               ". See plugins.python.builder_egress and plugins.egress-proxy.");
  }
  throw Error(Code::kInvalidArgument, message + remedy_for(result));
}

std::string Builder::uv_program() const {
  return config_->uv_path ? kOwnUv : "uv";
}

api::Command Builder::command_for(std::vector<std::string> argv) const {
  api::Command command{.argv = std::move(argv),
                       .cwd = "/",
                       .env = {{"NO_COLOR", "1"},

                               {"UV_HTTP_TIMEOUT", "300"},
                               {"UV_NO_CONFIG", "1"},
                               {"UV_PYTHON_INSTALL_BIN", "0"}},
                       .user = "0",
                       .timeout_seconds = config_->install_seconds};
  if (config_->python_mirror) {
    command.env["UV_PYTHON_INSTALL_MIRROR"] = *config_->python_mirror;
  }
  if (config_->python_downloads) {
    command.env["UV_PYTHON_DOWNLOADS_JSON_URL"] = *config_->python_downloads;
  }
  return command;
}

std::string Builder::remedy_for(const api::CommandResult& result) const {
  const std::string& complaint = result.error_output;
  if (result.outcome == api::Outcome::kTimedOut) {
    return "\nIt took longer than plugins.python.install_seconds allows.";
  }
  if (result.outcome == api::Outcome::kOutOfMemory) {
    return "\nThe builder ran out of memory. It has the node's defaults.memory_mb.";
  }
  if (result.exit_code == kExitNotFound || result.exit_code == kExitCannotRun) {
    return "\nThis needs uv in the image, or a uv for Linux in --uv-path.";
  }
  if (!config_->allow_source_builds &&
      (mentions(complaint, "source is disabled") || mentions(complaint, "no usable wheels") ||
       mentions(complaint, "distributions is disabled"))) {
    return "\nBuilding from source would run the package's code with a network. Choose a package "
           "or version that has a wheel" +
           how_to_consent("allow_source_builds") + ".";
  }
  return mentions(complaint, "No solution found")
             ? "\nCheck the names and versions. A package's name may differ from its module's, "
               "and the standard library needs none."
             : "";
}

}  // namespace cloche::python
