#include "plugins/transports/http/routes.h"

#include <algorithm>

#include "cloche/routes.h"

namespace cloche::http_api {
namespace {

using api::routes::Shape;
using Type = Parameter::Type;

// Gives a request's arguments, from its body if it has one.
using JobReader = std::function<Job(const Request&, std::string_view body)>;

template <class Arguments>
Arguments read_body(const Request& request, std::string_view body) {
  auto arguments = decode<Arguments>(body, UnknownKeys::kRefuse);
  if constexpr (requires { arguments.process_id; }) {
    if (!arguments.process_id.empty()) {
      throw Error(Code::kInvalidArgument, "\"process_id\" goes in the path, not in the body");
    }
    arguments.process_id = request.variables.at(0).second;
  }
  return arguments;
}

Task<> serve_json(Request& request, JobReader read, int status) {
  const std::string body = co_await request.read_json_text();
  co_await request.relay_raw(request.operate(read(request, body)), status);
}

Task<> serve(Request& request, Shape shape, const JobReader& read, int status) {
  switch (shape) {
    case Shape::kJson:
    case Shape::kCreation:
      return serve_json(request, read, status);
    case Shape::kQuery:
      return request.relay_raw(request.operate(read(request, "")), status);
    case Shape::kUpload:
      return upload(request, read(request, ""));
    case Shape::kDownload:
      return download_tree(request, read(request, ""));
    case Shape::kEvents:
      return relay_events(request, read(request, ""));
    case Shape::kUpgrade:
      break;
  }
  return relay_bytes(request, read(request, ""));
}

Route in_sandbox(std::string_view verb, std::string_view path,
                 std::function<Task<>(Request&)> handle, Parameters fields = {}) {
  std::erase_if(fields, [path](const Parameter& field) {
    return path.find(concat("{", field.name, "}")) != std::string_view::npos;
  });
  return {verb, concat(api::routes::kSandbox, path), std::move(handle), std::move(fields)};
}

// Served as its shape says.
template <const auto& kRoute>
Route plain() {
  return []<class Arguments, class Reply>(const api::routes::Route<Arguments, Reply>& route) {
    const auto handle = [](Request& request) {
      const JobReader read = [](const Request& asked, std::string_view body) {
        return Job(kRoute.method, has_body(kRoute.shape) ? read_body<Arguments>(asked, body)
                                                         : read_parameters<Arguments>(asked));
      };
      const int usual = kRoute.shape == Shape::kCreation ? 201 : 200;
      return serve(request, kRoute.shape, read,
                   std::is_same_v<Reply, api::Empty> ? http::kNoContent : usual);
    };
    return in_sandbox(route.verb, route.path, handle,
                      has_body(route.shape) ? Parameters() : parameters_of<Arguments>());
  }(kRoute);
}

template <class Arguments, class Reply>
Route special(const api::routes::Route<Arguments, Reply>& route,
              Task<> (*handle)(Request&, Arguments)) {
  return in_sandbox(
      route.verb, route.path,
      [handle](Request& request) { return handle(request, read_parameters<Arguments>(request)); },
      parameters_of<Arguments>());
}

Task<> describe_api(Request& request) {
  return send_json(request.exchange, 200, request.site.openapi);
}

std::vector<Route> make_routes() {
  using namespace api::routes;  // NOLINT(google-build-using-namespace): the table names them all.
  std::vector<Route> routes{
      {"POST", "/v1/sandboxes", create_sandbox},
      {"GET", "/v1/sandboxes", list_sandboxes, {{"label", Type::kList}, {"limit"}, {"cursor"}}},
      {"DELETE", "/v1/sandboxes", remove_selected, {{"label", Type::kList, true}}},
      in_sandbox("GET", "", get_sandbox),
      in_sandbox("DELETE", "", remove_sandbox),
      in_sandbox("POST", "/lease", renew_lease),
      in_sandbox("GET", "/egress", get_egress),
      in_sandbox("PUT", "/egress", set_egress),

      plain<kExec>(),
      in_sandbox("POST", "/exec/stream", stream_exec),
      plain<kStartProcess>(),
      plain<kListProcesses>(),
      plain<kGetProcess>(),
      plain<kRemoveProcess>(),
      plain<kSignalProcess>(),
      plain<kReadLog>(),
      plain<kAttach>(),
      plain<kWriteInput>(),
      plain<kOpenTerminal>(),
      special(kJoinTerminal, relay_terminal),
      plain<kResizeTerminal>(),
      plain<kOpenSession>(),
      plain<kRemoveSession>(),
      plain<kExecInSession>(),

      special(kReadFile, download_file),
      plain<kWriteFile>(),
      plain<kRemoveFile>(),
      plain<kStat>(),
      plain<kListFiles>(),
      plain<kMakeFolder>(),
      plain<kMove>(),
      plain<kPullTree>(),
      plain<kPushTree>(),
      plain<kMeasureTree>(),
      plain<kSearch>(),
      plain<kReplace>(),
      plain<kWatch>(),

      plain<kGitClone>(),
      plain<kGitStatus>(),
      plain<kGitDiff>(),
      plain<kGitAdd>(),
      plain<kGitCommit>(),
      plain<kGitBranches>(),
      plain<kGitCreateBranch>(),
      plain<kGitDeleteBranch>(),
      plain<kGitCheckout>(),
      plain<kGitPull>(),
      plain<kGitPush>(),

      plain<kConnectPort>(),
      in_sandbox("POST", "/previews", create_preview),
      plain<kListLanguageServers>(),
      plain<kConnectLanguageServer>(),
      plain<kUsage>(),

      {"GET", "/v1/tools", list_tools},
      {"POST", "/v1/tools/{name}", call_tool},
      {"POST", "/mcp", relay_mcp},
      {"GET", "/mcp", relay_mcp},
      {"DELETE", "/mcp", relay_mcp},

      {"GET", "/v1/info", describe_node},
      {"GET", "/openapi.json", describe_api},
  };
  std::ranges::move(stored_routes(), std::back_inserter(routes));
  std::ranges::move(service_routes(), std::back_inserter(routes));
  return routes;
}

}  // namespace

const std::vector<Route>& all_routes() {
  static const std::vector<Route> kRoutes = make_routes();
  return kRoutes;
}

}  // namespace cloche::http_api
