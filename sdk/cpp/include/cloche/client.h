// A blocking client of a node's HTTP API, over one kept-alive connection. Use one per thread.
// Failures are thrown as Error, with the node's code and message.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "cloche/api/checkpoints.h"
#include "cloche/api/http.h"
#include "cloche/api/sandboxes.h"
#include "cloche/api/toolbox.h"
#include "cloche/api/volumes.h"
#include "cloche/error.h"
#include "cloche/fd.h"
#include "cloche/route_call.h"

namespace cloche {

struct NodeAddress {
  std::string url;  // http://HOST:PORT or unix:PATH
  std::string token;

  // CLOCHE_URL and CLOCHE_TOKEN, and for what is missing, the node in the default data folder.
  static NodeAddress discover();
};

using Sink = std::function<void(std::string_view)>;

// Gives the next piece, which stays valid until the one after. Empty at the end.
using Source = std::function<std::string_view()>;

// Each deals with a whole body.
using Producer = std::function<void(const Sink&)>;
using Consumer = std::function<void(const Source&)>;

struct CommandStreams {
  int input = -1;  // Read to its end as the command's stdin. With -1 that is empty.
  Sink on_output;
  Sink on_error_output;
};

enum class Protocol : std::uint8_t { kTcp, kWebSocket };

// A connection that no longer speaks HTTP.
struct Upgraded {
  Fd socket;          // It does not block.
  std::string early;  // What has been read from it already.
};

using Labels = std::map<std::string, std::string>;

class ClientConnection;

class Client {
 public:
  template <class Arguments, class Reply>
  using Route = api::routes::Route<Arguments, Reply>;

  explicit Client(NodeAddress address);
  Client(Client&&) noexcept;
  Client& operator=(Client&&) noexcept;
  ~Client();

  [[nodiscard]] const NodeAddress& address() const;

  // While `fd` is readable, calls throw kCancelled. -1 is none.
  void cancel_on(int fd);

  void check_health();
  api::Info info();

  api::Sandbox create(const api::SandboxSpec& spec);
  api::Sandbox get(std::string_view id);
  std::vector<api::Sandbox> list(const Labels& labels = {});
  api::Sandbox lease(std::string_view id, double ttl_seconds);
  void remove(std::string_view id);
  std::vector<std::string> remove_selected(const Labels& labels);
  api::EgressStatus egress(std::string_view id);
  api::EgressStatus set_egress(std::string_view id, const api::Egress& egress);
  api::Preview preview(std::string_view id, const api::PreviewSpec& spec);

  api::Fork fork(std::string_view id, const api::ForkSpec& spec = {});
  api::Sandbox hibernate(std::string_view id);

  api::Checkpoint create_checkpoint(std::string_view id, const api::CheckpointSpec& spec = {});
  std::vector<api::Checkpoint> checkpoints(const std::optional<std::string>& sandbox_id = {});
  void remove_checkpoint(std::string_view name);

  api::Checkpoint create_template(std::string_view id, const api::TemplateSpec& spec);
  std::vector<api::Checkpoint> templates();
  void remove_template(std::string_view name);

  api::Volume create_volume(const api::VolumeSpec& spec);
  std::vector<api::Volume> volumes();
  void remove_volume(std::string_view name);

  std::vector<api::Tool> tools();

  // `arguments` is a JSON object.
  api::ToolResult call_tool(std::string_view name, std::string_view arguments);

  // See api/mcp_stream.h.
  Upgraded open_mcp_stream(const api::ToolSessionSettings& settings);

  // Both return for every outcome of the command.
  api::CommandResult exec(std::string_view id, const api::Command& command);
  api::CommandResult exec(std::string_view id, const api::Command& command,
                          const CommandStreams& streams);

  // The rest take one of api/routes.h. This is for those that reply with JSON alone.
  template <class Arguments, class Reply>
  Reply call(std::string_view id, const Route<Arguments, Reply>& route,
             const Arguments& arguments = {}) {
    return decode<Reply>(send(RouteCall(id, route, arguments)));
  }

  // If `produce` throws, the upload is abandoned.
  template <class Arguments, class Reply>
  Reply upload(std::string_view id, const Route<Arguments, Reply>& route,
               const Arguments& arguments, const Producer& produce) {
    return decode<Reply>(send(RouteCall(id, route, arguments), produce));
  }

  // The source throws if the body breaks off.
  template <class Arguments, class Reply>
  void download(std::string_view id, const Route<Arguments, Reply>& route,
                const Arguments& arguments, const Consumer& consume) {
    receive(RouteCall(id, route, arguments), consume);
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
    auto event = decode<Event>(line);
    if (event.error) {
      throw Error(code_named(event.error->code), event.error->message);
    }
    return event;
  }

 private:
  std::string send(const RouteCall& call);
  std::string send(const RouteCall& call, const Producer& produce);
  void receive(const RouteCall& call, const Consumer& consume);
  void receive_lines(const RouteCall& call, const Sink& take);
  Upgraded switch_to(const RouteCall& call, Protocol protocol);

  std::unique_ptr<ClientConnection> connection_;
};

// Gives `sink` all that `fd` holds.
void pour(int fd, const Sink& sink);

// Passes on the output that an ExecEvent or a ProcessEvent holds.
void deliver_output(const std::optional<std::string>& base64, const Sink& sink);

}  // namespace cloche
