// The `sandbox-tools` plugin: sandboxes, commands and files as tools.
#include "libs/tools/checkpoints.h"
#include "libs/tools/surroundings.h"
#include "plugins/tools/sandbox/handlers.h"

namespace cloche::sandbox_tools {
namespace {

void narrow(std::optional<std::int64_t>& value, std::optional<std::int64_t> asked,
            std::int64_t most, std::string_view name) {
  if (asked > most) {
    throw Error(Code::kPermissionDenied,
                concat("the operator allows ", quote(name), " up to ", most, "; ask for no more"));
  }
  value = asked ? asked : value;
}

void choose(std::optional<std::string>& value, std::optional<std::string> asked,
            std::string_view name) {
  if (asked && value && asked != value) {
    throw Error(Code::kPermissionDenied, concat("the operator has set ", quote(name), " to ",
                                                quote(*value), "; leave it out"));
  }
  value = asked ? std::move(asked) : value;
}

Task<Answer<CreatedSandbox>> create_sandbox(Run& run, NewSandbox asked) {
  api::ToolSandboxOrder order{.context = run.context};
  api::SandboxSpec& spec = order.context.sandbox;

  const api::Shape most = co_await tools::shape_of(run.context.caller, spec);
  narrow(spec.cpus, asked.cpus, most.cpus, "cpus");
  narrow(spec.memory_mb, asked.memory_mb, most.memory_mb, "memory_mb");
  choose(spec.image, asked.image, "image");
  if (asked.checkpoint && !spec.checkpoint) {
    const api::Checkpoint found = co_await tools::find_checkpoint(run.context, *asked.checkpoint);
    asked.checkpoint = found.id;
  }
  choose(spec.checkpoint, asked.checkpoint, "checkpoint");
  choose(spec.template_name, asked.template_name, "template");
  if (asked.checkpoint && !asked.template_name) {
    spec.template_name.reset();  // The operator's is where sandboxes start, not where they stay.
  }
  spec.env.merge(asked.env);

  // The user's copies would undo the changes that the snapshot was taken for.
  order.ahead = asked.checkpoint.has_value();
  if (asked.template_name && run.context.session) {
    const api::NamedCall name{.caller = run.context.caller, .name = *asked.template_name};
    const api::Checkpoint found = co_await call(api::checkpoints::kGetTemplate, name);
    order.ahead = tools::is_own(run.context, found);
  }

  const api::Sandbox sandbox = co_await call(api::toolbox::kCreateSandbox, order);
  co_return Answer<CreatedSandbox>{.structured = {.sandbox_id = sandbox.id,
                                                  .backend = sandbox.backend,
                                                  .isolation = sandbox.isolation,
                                                  .image = sandbox.image,
                                                  .cpus = sandbox.cpus,
                                                  .memory_mb = sandbox.memory_mb}};
}

Task<Answer<DeletedSandbox>> delete_sandbox(Run& run, SandboxName arguments) {
  const Box box = co_await Box::named(run.context, arguments.sandbox_id);
  co_await box.remove();
  co_return Answer<DeletedSandbox>{.structured = {.deleted = box.id()}};
}

Task<Answer<NodeInfo>> node_info(Run& run, NoArguments /*nothing*/) {
  NodeInfo info = co_await tools::report_surroundings<NodeInfo>(run.context);
  info.version = CLOCHE_PLUGIN_VERSION;
  co_return Answer<NodeInfo>{.structured = info};
}

class SandboxTools : public tools::ToolPlugin {
 public:
  static constexpr auto kNeeds =
      interfaces(api::toolbox::kInterface, api::commands::kInterface, api::files::kInterface);

  explicit SandboxTools(const api::Setup& /*setup*/) {
    offer(kCreateSandbox, create_sandbox);
    offer(kDeleteSandbox, delete_sandbox);
    offer(kExec, exec);
    offer(kStartProcess, start_process);
    offer(kListProcesses, list_processes);
    offer(kReadLogs, read_logs);
    offer(kKillProcess, kill_process);
    offer(kReadFile, read_file);
    offer(kWriteFile, write_file);
    offer(kListDir, list_dir);
    offer(kNodeInfo, node_info);
  }
};

}  // namespace
}  // namespace cloche::sandbox_tools

CLOCHE_PLUGIN(cloche::sandbox_tools::SandboxTools);
