// Writing a provider of tools/1.
//
//   class Dice : public tools::ToolPlugin {
//    public:
//     explicit Dice(const api::Setup&) { offer(kRoll, roll); }
//   };
//
// where `roll` takes a Run& and the arguments, and returns a Task<Answer<Result>>.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "cloche/api/toolbox.h"
#include "cloche/plugin.h"
#include "cloche/tools/definition.h"
#include "cloche/tools/progress.h"

namespace cloche::tools {

// One call of a tool.
struct Run {
  // What was asked for, within the operator's limits.
  [[nodiscard]] double timeout_seconds(std::optional<double> asked) const;

  api::ToolContext context;
  Progress progress;
};

template <class Result>
struct Answer {
  Result structured;
  std::vector<api::Content> content;  // Without any, a model reads the JSON.
  bool is_error = false;
};

class ToolPlugin : public Plugin {
 public:
  static constexpr auto kProvides = interfaces(api::tools::kInterface);

 protected:
  ToolPlugin();

  template <class Arguments, class Result, class Handler>
  void offer(Definition<Arguments, Result> tool, Handler handler) {
    add(tool.json, [handler](Run& run, const RawJson& arguments) {
      return pack<Result>(handler(run, decode<Arguments>(arguments.text, UnknownKeys::kRefuse)));
    });
  }

 private:
  using Handle = std::function<Task<api::ToolResult>(Run&, const RawJson&)>;

  template <class Result>
  static Task<api::ToolResult> pack(Task<Answer<Result>> work) {
    Answer<Result> answer = co_await work;
    co_return api::ToolResult{.content = std::move(answer.content),
                              .structured = RawJson{.text = encode(answer.structured)},
                              .is_error = answer.is_error};
  }

  void add(const char* json, Handle handle);
  Task<api::Tools> list(api::Empty nothing);
  Task<api::ToolResult> dispatch(api::ToolCall request, Fds& fds);

  api::Tools tools_;
  std::map<std::string, Handle> handles_;
};

}  // namespace cloche::tools
