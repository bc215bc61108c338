// A blocking client of a node's HTTP API. Any number of threads may use one, and so may its own
// callbacks. Copies are cheap, and share their kept-alive connections.
//
// Failures are thrown as Error. Those that the node reports are a NodeError, and the client's own
// have the code kUnreachable, kTimeout or kCancelled. For work in one sandbox, see
// cloche/sandbox.h.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "cloche/api/checkpoints.h"
#include "cloche/api/events.h"
#include "cloche/api/http.h"
#include "cloche/api/images.h"
#include "cloche/api/python.h"
#include "cloche/api/sandboxes.h"
#include "cloche/api/service.h"
#include "cloche/api/toolbox.h"
#include "cloche/api/volumes.h"
#include "cloche/client/options.h"
#include "cloche/client/route_call.h"
#include "cloche/client/streams.h"
#include "cloche/error.h"

namespace cloche {

class NodeError : public Error {
 public:
  explicit NodeError(const api::Failure& failure)
      : Error(code_named(failure.code), failure.message),
        failure_(std::make_shared<api::Failure>(failure)) {}

  // As the node sent it, even if its code is newer than we are.
  [[nodiscard]] const api::Failure& failure() const { return *failure_; }

 private:
  std::shared_ptr<const api::Failure> failure_;
};

using Labels = std::map<std::string, std::string>;

struct PythonOptions {
  std::vector<std::string> dependencies;
  std::optional<double> timeout_seconds;
};

template <class Result>
struct ToolReply : Result {
  std::vector<api::Content> content;  // Has the images and files.
};

class Connections;

class Client {
 public:
  template <class Arguments, class Reply>
  using Route = api::routes::Route<Arguments, Reply>;

  // Neither connects yet.
  Client() : Client(NodeAddress::discover()) {}
  explicit Client(NodeAddress address, ClientOptions options = {});

  [[nodiscard]] const NodeAddress& address() const;
  [[nodiscard]] const ClientOptions& options() const { return options_; }

  // Copies that differ in their options.
  [[nodiscard]] Client with_options(ClientOptions options) const;
  [[nodiscard]] Client with_retries(int retries) const;
  [[nodiscard]] Client with_timeout(std::chrono::duration<double> timeout) const;
  [[nodiscard]] Client with_stop(std::stop_token stop) const;
  [[nodiscard]] Client with_cancel_fd(int fd) const;

  // Throws unless the node answers.
  void health();

  // Lists the backends, with their capabilities.
  api::Info info();

  // Creates once however often it is tried. Give a key to extend that to calls of your own.
  api::Sandbox create(const api::SandboxSpec& spec = {},
                      std::optional<std::string> idempotency_key = {});
  api::Sandbox get(std::string_view id);
  std::vector<api::Sandbox> list(const Labels& labels = {});
  api::Sandbox set_lease(std::string_view id, double ttl_seconds);
  void remove(std::string_view id);
  std::vector<std::string> remove_selected(const Labels& labels);
  api::EgressStatus egress(std::string_view id);
  api::EgressStatus set_egress(std::string_view id, const api::Egress& egress);
  api::Preview create_preview(std::string_view id, const api::PreviewSpec& spec);

  api::Fork fork(std::string_view id, const api::ForkSpec& spec = {});
  api::Sandbox hibernate(std::string_view id);

  api::Checkpoint create_checkpoint(std::string_view id, const api::CheckpointSpec& spec = {});
  api::Checkpoint get_checkpoint(std::string_view name);
  std::vector<api::Checkpoint> checkpoints(const std::optional<std::string>& sandbox_id = {},
                                           const Labels& labels = {});
  void remove_checkpoint(std::string_view name);

  api::Checkpoint create_template(std::string_view id, const api::TemplateSpec& spec);
  api::Checkpoint get_template(std::string_view name);
  std::vector<api::Checkpoint> templates();
  void remove_template(std::string_view name);

  api::Volume create_volume(const api::VolumeSpec& spec);
  api::Volume get_volume(std::string_view name);
  std::vector<api::Volume> volumes();
  void remove_volume(std::string_view name);

  std::vector<api::ImageInfo> images();
  api::ImageInfo get_image(std::string_view name);
  api::ImageInfo import_image(const api::ImageImport& source);
  api::ImageInfo create_image(std::string_view id, const api::ImageSpec& spec);
  void remove_image(std::string_view name);
  api::PrunedImages prune_images();

  // The archive is an OCI layout, or what `docker save` writes. `tag` chooses among its images.
  api::ImageInfo load_image(std::string_view name, const Producer& archive,
                            std::string_view tag = "", Replay replay = Replay::kImpossible);

  // A tenant's token gets its own tenant and events. The others need the admin's.
  std::vector<api::Tenant> tenants();
  void follow_events(const std::function<void(const api::SandboxEvent&)>& take,
                     const std::function<void()>& on_begun = nullptr);
  api::Nodes nodes();
  api::Drain drain();
  void undrain();
  api::Reloaded reload();
  std::string metrics();

  // The second replaces all of them, and the third only that of its shape.
  std::vector<api::PoolStatus> pools();
  std::vector<api::PoolStatus> set_pools(const std::vector<api::PoolConfig>& pools);
  std::vector<api::PoolStatus> set_pool(const api::PoolConfig& pool);

  std::vector<api::Tool> tools();

  // `arguments` is a JSON object.
  api::ToolResult call_tool(std::string_view name, std::string_view arguments);

  // A script gets a fresh sandbox. A cell runs in the interpreter that its sandbox keeps.
  ToolReply<python::ScriptResult> execute_python(std::string script,
                                                 const PythonOptions& options = {});
  ToolReply<python::CellResult> run_python_cell(std::string_view id, std::string code,
                                                const PythonOptions& options = {});
  python::Validation validate_script(std::string script,
                                     const std::vector<std::string>& dependencies = {});
  python::EnvironmentReport check_environment();

  // The connection of one `cloche mcp`.
  Upgraded open_mcp_stream(const api::ToolSessionSettings& settings);

  // Both return for every outcome of the command.
  api::CommandResult exec(std::string_view id, const api::Command& command);
  api::CommandResult exec(std::string_view id, const api::Command& command,
                          const CommandStreams& streams);

  // The rest take one of cloche/routes.h. This is for those that reply with JSON alone.
  template <class Arguments, class Reply>
  Reply call(std::string_view id, const Route<Arguments, Reply>& route,
             const Arguments& arguments = {}) {
    const RouteCall request(id, route, arguments);
    return read<Reply>(send(request.verb, request.target, request.body));
  }

  // If `produce` throws, the upload is abandoned.
  template <class Arguments, class Reply>
  Reply upload(std::string_view id, const Route<Arguments, Reply>& route,
               const Arguments& arguments, const Producer& produce,
               Replay replay = Replay::kImpossible) {
    return read<Reply>(send(RouteCall(id, route, arguments), produce, replay));
  }

  // The source throws if the body breaks off.
  template <class Arguments, class Reply>
  void download(std::string_view id, const Route<Arguments, Reply>& route,
                const Arguments& arguments, const Consumer& consume) {
    receive(RouteCall(id, route, arguments), consume);
  }

  // The same, whole, which can be tried again wherever it breaks off.
  template <class Arguments, class Reply>
  std::string download(std::string_view id, const Route<Arguments, Reply>& route,
                       const Arguments& arguments) {
    return send(route.verb, RouteCall(id, route, arguments).target);
  }

  // Leaves out heartbeats, and throws an event that is an error.
  template <class Event, class Arguments, class Reply>
  void follow(std::string_view id, const Route<Arguments, Reply>& route, const Arguments& arguments,
              const std::function<void(const Event&)>& take) {
    receive_lines(RouteCall(id, route, arguments),
                  [&take](std::string_view line) { take(read_event<Event>(line)); });
  }

  template <class Arguments, class Reply>
  Upgraded upgrade(std::string_view id, const Route<Arguments, Reply>& route,
                   const Arguments& arguments, Protocol protocol) {
    return switch_to(RouteCall(id, route, arguments), protocol);
  }

  template <class Event>
  static Event read_event(std::string_view line) {
    auto event = read<Event>(line);
    if (event.error) {
      throw NodeError(*event.error);
    }
    return event;
  }

 private:
  template <class Reply>
  static Reply read(std::string_view json) {
    return decode<Reply>(json.empty() ? "{}" : json, UnknownKeys::kTolerateValuesToo);
  }

  template <class Arguments, class Result>
  ToolReply<Result> use(tools::Definition<Arguments, Result> tool, const Arguments& arguments);

  void check_whole(const std::optional<std::string>& incomplete) const;
  std::string send(std::string_view verb, std::string_view target, std::string_view body = "");
  std::string send(const RouteCall& call, const Producer& produce, Replay replay);
  void receive(const RouteCall& call, const Consumer& consume);
  void receive_lines(const RouteCall& call, const Sink& take);
  Upgraded switch_to(const RouteCall& call, Protocol protocol);

  std::shared_ptr<Connections> connections_;
  ClientOptions options_;
};

}  // namespace cloche
