// The `state-tools` plugin: forks, hibernation, checkpoints and templates as tools.
#include <algorithm>

#include "cloche/tools/box.h"
#include "cloche/tools/tool_plugin.h"
#include "libs/tools/checkpoints.h"
#include "plugins/tools/state/tools.schema.h"

namespace cloche::state_tools {
namespace {

using tools::Answer;
using tools::Box;
using tools::Run;

CheckpointInfo describe(const api::Checkpoint& checkpoint) {
  return {.checkpoint_id = checkpoint.id,
          .name = checkpoint.name,
          .contents = checkpoint.contents,
          .sandbox_id = checkpoint.sandbox_id,
          .parent_id = checkpoint.parent_id,
          .created_at = checkpoint.created_at};
}

// Models send an empty string for what they mean to leave out.
std::optional<std::string> if_given(std::optional<std::string> text) {
  return text == "" ? std::nullopt : std::move(text);
}

Task<Answer<Forks>> fork_sandbox(Run& run, ForkArguments arguments) {
  const Box box = co_await Box::named(run.context, arguments.sandbox_id);
  const api::ForkCall request{
      .caller = run.context.caller,
      .id = box.id(),
      .spec = {.count = arguments.count, .ttl_seconds = run.context.sandbox.ttl_seconds}};
  const api::Fork fork = co_await call(api::sandboxes::kFork, request);

  Forks forks{.contents = fork.contents};
  std::ranges::transform(fork.sandboxes, std::back_inserter(forks.sandbox_ids), &api::Sandbox::id);
  co_return Answer<Forks>{.structured = forks};
}

Task<Answer<Hibernated>> hibernate_sandbox(Run& run, SandboxName arguments) {
  const Box box = co_await Box::named(run.context, arguments.sandbox_id);
  const api::SandboxCall request{.caller = run.context.caller, .id = box.id()};
  const api::Sandbox sandbox = co_await call(api::sandboxes::kHibernate, request);
  co_return Answer<Hibernated>{.structured = {.sandbox_id = sandbox.id, .state = sandbox.state}};
}

Task<Answer<CheckpointInfo>> create_checkpoint(Run& run, NewCheckpoint arguments) {
  const Box box = co_await Box::named(run.context, arguments.sandbox_id);
  const api::CheckpointCall request{
      .caller = run.context.caller,
      .id = box.id(),
      .spec = {.name = if_given(arguments.name), .ttl_seconds = arguments.ttl_seconds}};
  const api::Checkpoint checkpoint = co_await call(api::checkpoints::kCreate, request);
  co_return Answer<CheckpointInfo>{.structured = describe(checkpoint)};
}

Task<Answer<CheckpointList>> list_checkpoints(Run& run, CheckpointFilter filter) {
  const std::vector<api::Checkpoint> own =
      co_await tools::own_checkpoints(run.context, if_given(filter.sandbox_id));
  CheckpointList list;
  std::ranges::transform(own, std::back_inserter(list.checkpoints), describe);
  co_return Answer<CheckpointList>{.structured = list};
}

Task<Answer<DeletedCheckpoint>> delete_checkpoint(Run& run, CheckpointName arguments) {
  const api::Checkpoint checkpoint =
      co_await tools::find_checkpoint(run.context, arguments.checkpoint_id);
  if (!tools::is_own(run.context, checkpoint)) {
    throw Error(Code::kNotFound, "this server did not make the checkpoint " + quote(checkpoint.id));
  }

  const api::NamedCall request{.caller = run.context.caller, .name = checkpoint.id};
  co_await call(api::checkpoints::kRemove, request);
  co_return Answer<DeletedCheckpoint>{.structured = {.deleted = checkpoint.id}};
}

// Others create from a template, so a session must not put its own in the place of theirs.
Task<Answer<TemplateInfo>> create_template(Run& run, NewTemplate arguments) {
  const Box box = co_await Box::named(run.context, arguments.sandbox_id);
  const api::Templates all = co_await call(api::checkpoints::kListTemplates, run.context.caller);
  for (const api::Checkpoint& other : all.templates) {
    if (other.name == arguments.name && !tools::is_own(run.context, other)) {
      throw Error(Code::kPermissionDenied,
                  concat("this server did not make the template ", quote(arguments.name),
                         ", and cannot replace it; choose another name"));
    }
  }

  const api::TemplateCall request{
      .caller = run.context.caller, .id = box.id(), .spec = {.name = arguments.name}};
  const api::Checkpoint made = co_await call(api::checkpoints::kCreateTemplate, request);
  co_return Answer<TemplateInfo>{
      .structured = {.template_name = arguments.name, .contents = made.contents}};
}

class StateTools : public tools::ToolPlugin {
 public:
  static constexpr auto kNeeds = interfaces(api::toolbox::kInterface);

  explicit StateTools(const api::Setup& /*setup*/) {
    offer(kForkSandbox, fork_sandbox);
    offer(kHibernateSandbox, hibernate_sandbox);
    offer(kCreateCheckpoint, create_checkpoint);
    offer(kListCheckpoints, list_checkpoints);
    offer(kDeleteCheckpoint, delete_checkpoint);
    offer(kCreateTemplate, create_template);
  }
};

}  // namespace
}  // namespace cloche::state_tools

CLOCHE_PLUGIN(cloche::state_tools::StateTools);
