// The routes of the HTTP API. Each only translates, to and from an interface.
#pragma once

#include <functional>
#include <vector>

#include "cloche/api/commands.h"
#include "cloche/api/files.h"
#include "plugins/transports/http/parameters.h"

namespace cloche::http_api {

struct Route {
  std::string_view verb;
  std::string pattern;
  std::function<Task<>(Request&)> handle;
  Parameters query;
};

// All but /healthz, which needs no token.
const std::vector<Route>& all_routes();

// stored.cc
std::vector<Route> stored_routes();

// service.cc
std::vector<Route> service_routes();

// sandboxes.cc
std::map<std::string, std::string> selected_labels(const Request& request);
Task<> create_sandbox(Request& request);
Task<> list_sandboxes(Request& request);
Task<> remove_selected(Request& request);
Task<> get_sandbox(Request& request);
Task<> remove_sandbox(Request& request);
Task<> renew_lease(Request& request);
Task<> get_egress(Request& request);
Task<> set_egress(Request& request);
Task<> create_preview(Request& request);
Task<> describe_node(Request& request);

// tools.cc
Task<> list_tools(Request& request);
Task<> call_tool(Request& request);

// mcp.cc
Task<> relay_mcp(Request& request);

// exec_stream.cc
Task<> stream_exec(Request& request);

// transfer.cc
Task<> relay_upload(Request& request, std::function<Task<Message>(Fds)> take,
                    http::Patience patience, int status);
Task<> upload(Request& request, Job job);
Task<> download_tree(Request& request, Job job);
Task<> download_file(Request& request, api::FileRange file);

// event_stream.cc
Task<> relay_lines(Request& request, std::function<Task<Message>(Fds)> produce);
Task<> relay_events(Request& request, Job job);

// byte_stream.cc
Task<> relay_bytes(Request& request, Job job);

// terminal.cc
Task<> relay_terminal(Request& request, api::Attachment attachment);

}  // namespace cloche::http_api
