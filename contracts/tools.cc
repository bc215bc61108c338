// tools/1, toolbox/1 and mcp/1. No check runs a tool, since it cannot know what one would do.
#include <algorithm>
#include <set>

#include "cloche/api/mcp.h"
#include "cloche/api/toolbox.h"
#include "cloche/random.h"
#include "cloche/stream.h"
#include "contracts/suites.h"

namespace cloche::contracts {
namespace {

constexpr std::size_t kMaxNameLength = 64;
constexpr auto kSessionGlance = std::chrono::milliseconds(100);
constexpr std::int64_t kOk = 200;

bool is_tool_name(const std::string& name) {
  const auto is_allowed = [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '_' || c == '-';
  };
  return !name.empty() && name.size() <= kMaxNameLength && std::ranges::all_of(name, is_allowed);
}

bool describes_an_object(const RawJson& schema) {
  return decode<std::map<std::string, RawJson>>(schema.text)["type"].text == R"("object")";
}

Task<> lists_sound_tools(Trial& trial) {
  const api::Tools list = co_await trial.ask(api::tools::kList, kNothing);
  std::set<std::string> names;
  for (const api::Tool& tool : list.tools) {
    expect(is_tool_name(tool.name), quote(tool.name), " is not a name that a tool can have");
    expect(names.insert(tool.name).second, "two tools are named ", tool.name);
    expect(!tool.description.empty(), tool.name, " has no description for a model to read");
    expect(describes_an_object(tool.input_schema) &&
               (!tool.output_schema || describes_an_object(*tool.output_schema)),
           "the schemas of ", tool.name, R"( need "type": "object", or MCP clients refuse them)");
  }
}

Task<> refuses_an_unknown_tool(Trial& trial) {
  const api::ToolCall request{.name = random_name()};
  Fds theirs;
  Fd progress = open_channel(theirs);
  co_await expect_failure(Code::kNotFound, "`call`",
                          trial.ask(api::tools::kCall, request, std::move(theirs)));

  std::string reports;
  const bool is_closed = co_await ends_within(seconds(1), collect(std::move(progress), reports));
  expect(is_closed, "it left the descriptor for progress open");
}

Task<> lets_a_session_end(Trial& trial) {
  // This caller may make no sandbox, so there is nothing to work ahead on.
  const api::ToolContext context{.session = random_name()};
  try {
    co_await ends_within(kSessionGlance, discard(trial.ask(api::tools::kAttend, context)));
  } catch (const Error& error) {
    if (error.code() == Code::kUnsupported) {
      throw Inapplicable("it has no `attend`, which is optional");
    }
  }
}

Task<> hides_the_operators_tools(Trial& trial) {
  const api::ToolClient agent{.caller = {.admin = true}, .agent = true};
  const api::Tools list = co_await trial.ask(api::toolbox::kList, agent);
  for (const api::Tool& tool : list.tools) {
    expect(!tool.operator_only, "an agent is shown ", tool.name);

    const api::ToolUse use{.client = agent, .name = tool.name};
    const api::Tool found = co_await trial.ask(api::toolbox::kFind, use);
    expect_text("the tool that was found", found.name, tool.name);
  }
}

Task<> finds_no_unknown_tool(Trial& trial) {
  const api::ToolUse use{.client = {.caller = {.admin = true}}, .name = random_name()};
  co_await expect_failure(Code::kNotFound, "`find`", trial.ask(api::toolbox::kFind, use));
  co_await expect_failure(Code::kNotFound, "`call`", trial.ask(api::toolbox::kCall, use));
}

Task<> answers_a_ping(Trial& trial) {
  const api::HttpRequest request{.caller = {.admin = true},
                                 .method = "POST",
                                 .headers = {{"content-type", "application/json"},
                                             {"accept", "application/json, text/event-stream"},
                                             {"mcp-protocol-version", "2025-11-25"}},
                                 .body = R"({"jsonrpc": "2.0", "id": "mark", "method": "ping"})"};
  Fds theirs;
  Fd channel = open_channel(theirs);
  std::string response;
  co_await all_of(discard(trial.ask(api::mcp::kExchange, request, std::move(theirs))),
                  collect(std::move(channel), response));

  const auto head = decode<api::HttpHead>(response.substr(0, response.find('\n')));
  expect(head.status == kOk && response.find(R"("mark")") != std::string::npos, "it answered ",
         quote(response));
}

constexpr auto kToolsChecks = std::to_array<Check>({
    {"lists tools that MCP clients accept", lists_sound_tools},
    {"refuses an unknown tool, and closes the descriptor for progress", refuses_an_unknown_tool},
    {"lets a session end", lets_a_session_end},
});

constexpr auto kToolboxChecks = std::to_array<Check>({
    {"finds what it lists, and shows an agent none of the operator's tools",
     hides_the_operators_tools},
    {"refuses an unknown tool", finds_no_unknown_tool},
});

constexpr auto kMcpChecks = std::to_array<Check>({{"answers a ping", answers_a_ping}});

}  // namespace

constinit const Suite kToolsSuite{api::tools::kInterface, kPromptSeconds, kToolsChecks};
constinit const Suite kToolboxSuite{api::toolbox::kInterface, kPromptSeconds, kToolboxChecks};
constinit const Suite kMcpSuite{api::mcp::kInterface, kPromptSeconds, kMcpChecks};

}  // namespace cloche::contracts
