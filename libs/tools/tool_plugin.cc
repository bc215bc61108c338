#include "cloche/tools/tool_plugin.h"

#include <algorithm>

#include "cloche/tools/content.h"

namespace cloche::tools {

double Run::timeout_seconds(std::optional<double> asked) const {
  const api::ToolLimits& limits = context.limits;
  return std::min(asked.value_or(limits.default_timeout_seconds), limits.max_timeout_seconds);
}

ToolPlugin::ToolPlugin() {
  serve(api::tools::kList, &ToolPlugin::list);
  serve(api::tools::kCall, &ToolPlugin::dispatch);
}

void ToolPlugin::add(const char* json, Handle handle) {
  const api::Tool& tool = tools_.tools.emplace_back(decode<api::Tool>(json));
  handles_[tool.name] = std::move(handle);
}

Task<api::Tools> ToolPlugin::list(api::Empty /*nothing*/) {
  co_return tools_;
}

Task<api::ToolResult> ToolPlugin::dispatch(api::ToolCall request, Fds& fds) {
  Fds sinks = take_descriptors(fds, fds.empty() ? 0 : 1);
  Run run{.context = std::move(request.context),
          .progress = Progress(sinks.empty() ? Fd() : std::move(sinks[0]))};

  const auto handle = handles_.find(request.name);
  if (handle == handles_.end()) {
    throw Error(Code::kNotFound, "this plugin has no tool " + quote(request.name));
  }

  api::ToolResult result =
      co_await guarded(handle->second(run, request.arguments), run.progress.pass_on());
  run.progress.flush();
  if (result.content.empty()) {
    result.content.push_back(text_content(result.structured.value().text));
  }
  co_return result;
}

}  // namespace cloche::tools
