// `cloche call`.
#include <unistd.h>

#include <algorithm>

#include "sdk/cli/commands.h"

namespace cloche::cli {
namespace {

void show_content(const api::Content& content) {
  if (content.type != api::ContentType::kText) {
    complain(concat("the result holds ", content.uri.value_or(content.mime_type.value_or("more")),
                    ", which --json shows"));
    return;
  }
  const std::string text = content.text.value_or("");
  print_text(text.ends_with('\n') ? text : text + "\n");
}

struct Call {
  void declare(Syntax& syntax) {
    syntax.optional_argument("TOOL", &name, "Without it, list the tools");
    syntax.optional_argument("JSON", &arguments, "Its arguments as an object, or - for stdin");
    syntax.json(json);
  }

  [[nodiscard]] int run() const {
    if (!name) {
      list();
      return 0;
    }

    const api::ToolResult result =
        connect().call_tool(*name, arguments == "-" ? read_to_end(STDIN_FILENO) : arguments);
    if (json) {
      print_line(encode(result));
    } else {
      std::ranges::for_each(result.content, show_content);
    }
    return result.is_error ? kExitFailed : 0;
  }

  void list() const {
    const std::vector<api::Tool> tools = connect().tools();
    Table rows{{"TOOL", "TOOLSET", "TITLE"}};
    for (const api::Tool& tool : tools) {
      rows.push_back({tool.name, tool.operator_only ? "(operator)" : tool.toolset.value_or(""),
                      tool.title.value_or("")});
    }
    json ? print_line(encode(tools)) : print_table(rows);
  }

  std::optional<std::string> name;
  std::string arguments = "{}";
  bool json = false;
};

}  // namespace

void add_tool_command(Syntax& root) {
  root.add<Call>("call", "Call one of the node's tools, or list them");
}

}  // namespace cloche::cli
