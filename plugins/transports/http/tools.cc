// Tools as plain JSON.
#include "cloche/api/toolbox.h"
#include "plugins/transports/http/routes.h"

namespace cloche::http_api {

Task<> list_tools(Request& request) {
  return request.relay(api::toolbox::kList, {.caller = request.caller});
}

Task<> call_tool(Request& request) {
  api::ToolUse use{.client = {.caller = request.caller}, .name = request.variables.at(0).second};
  use.arguments = co_await request.read_json<RawJson>();
  co_await request.relay(api::toolbox::kCall, use);
}

}  // namespace cloche::http_api
