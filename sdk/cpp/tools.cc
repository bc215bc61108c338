// The client's calls for tools, Python's among them.
#include "api/mcp_stream.h"
#include "cloche/client.h"
#include "libs/crypto/crypto.h"
#include "sdk/cpp/connections.h"

namespace cloche {

std::vector<api::Tool> Client::tools() {
  return read<api::Tools>(send("GET", "/v1/tools")).tools;
}

api::ToolResult Client::call_tool(std::string_view name, std::string_view arguments) {
  return read<api::ToolResult>(send("POST", named_target("tools", name), arguments));
}

template <class Arguments, class Result>
ToolReply<Result> Client::use(tools::Definition<Arguments, Result> tool,
                              const Arguments& arguments) {
  api::ToolResult reply = call_tool(decode<api::Tool>(tool.json).name, encode(arguments));
  return {read<Result>(reply.structured.value_or(RawJson()).text), std::move(reply.content)};
}

ToolReply<python::ScriptResult> Client::execute_python(std::string script,
                                                       const PythonOptions& options) {
  return use(python::kExecutePython, {.script = std::move(script),
                                      .dependencies = RawJson{encode(options.dependencies)},
                                      .timeout_seconds = options.timeout_seconds});
}

ToolReply<python::CellResult> Client::run_python_cell(std::string_view id, std::string code,
                                                      const PythonOptions& options) {
  return use(python::kRunPythonCell, {.code = std::move(code),
                                      .sandbox_id = std::string(id),
                                      .dependencies = RawJson{encode(options.dependencies)},
                                      .timeout_seconds = options.timeout_seconds});
}

python::Validation Client::validate_script(std::string script,
                                           const std::vector<std::string>& dependencies) {
  const auto reply = use(python::kValidateScript, {.script = std::move(script),
                                                   .dependencies = RawJson{encode(dependencies)}});
  return static_cast<const python::Validation&>(reply);
}

python::EnvironmentReport Client::check_environment() {
  const auto reply = use(python::kCheckEnvironment, {});
  return static_cast<const python::EnvironmentReport&>(reply);
}

Upgraded Client::open_mcp_stream(const api::ToolSessionSettings& settings) {
  Upgraded stream;
  connections_->use(options_, Repeat::kUnsafe, [&](ClientConnection& connection) {
    stream = connection.upgrade(
        api::mcp_stream::kPath,
        {{"Upgrade", "tcp"}, {api::mcp_stream::kSettingsHeader, to_base64(encode(settings))}});
  });
  return stream;
}

}  // namespace cloche
