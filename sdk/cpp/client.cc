#include "cloche/client.h"

#include "cloche/random.h"
#include "libs/crypto/crypto.h"
#include "libs/http/target.h"
#include "sdk/cpp/connections.h"
#include "sdk/cpp/lines.h"

namespace cloche {
namespace {

template <class Value>
Client changed(const Client& client, Value ClientOptions::* option,
               std::type_identity_t<Value> value) {
  ClientOptions options = client.options();
  options.*option = std::move(value);
  return client.with_options(std::move(options));
}

}  // namespace

Client::Client(NodeAddress address, ClientOptions options)
    : connections_(std::make_shared<Connections>(std::move(address))),
      options_(std::move(options)) {}

const NodeAddress& Client::address() const {
  return connections_->address();
}

Client Client::with_options(ClientOptions options) const {
  Client copy = *this;
  copy.options_ = std::move(options);
  return copy;
}

Client Client::with_retries(int retries) const {
  return changed(*this, &ClientOptions::retries, retries);
}

Client Client::with_timeout(std::chrono::duration<double> timeout) const {
  return changed(*this, &ClientOptions::timeout, timeout);
}

Client Client::with_stop(std::stop_token stop) const {
  return changed(*this, &ClientOptions::stop, std::move(stop));
}

Client Client::with_cancel_fd(int fd) const {
  return changed(*this, &ClientOptions::cancel_fd, fd);
}

void Client::health() {
  send("GET", "/healthz");
}

api::Info Client::info() {
  return read<api::Info>(send("GET", "/v1/info"));
}

api::Sandbox Client::create(const api::SandboxSpec& spec,
                            std::optional<std::string> idempotency_key) {
  http::Fields fields;
  if (idempotency_key || options_.retries > 0) {
    fields.emplace_back("Idempotency-Key", idempotency_key.value_or(random_name()));
  }

  std::string reply;
  connections_->use(options_, Repeat::kSafe, [&](ClientConnection& connection) {
    reply = connection.request("POST", "/v1/sandboxes", encode(spec), fields);
  });
  return read<api::Sandbox>(reply);
}

api::Sandbox Client::get(std::string_view id) {
  return read<api::Sandbox>(send("GET", sandbox_target(id)));
}

std::vector<api::Sandbox> Client::list(const Labels& labels) {
  std::vector<api::Sandbox> all;
  for (std::optional<std::string> cursor = "0"; cursor;) {
    const auto page = read<api::SandboxPage>(send(
        "GET", concat(selecting("sandboxes", labels), "cursor=", http::percent_encode(*cursor))));
    all.insert(all.end(), page.sandboxes.begin(), page.sandboxes.end());
    check_whole(page.incomplete);
    cursor = page.next_cursor;
  }
  return all;
}

api::Sandbox Client::set_lease(std::string_view id, double ttl_seconds) {
  const api::Lease lease{.ttl_seconds = ttl_seconds};
  return read<api::Sandbox>(send("POST", sandbox_target(id, "/lease"), encode(lease)));
}

void Client::remove(std::string_view id) {
  bool may_be_done = false;
  connections_->use(options_, Repeat::kSafe, [&](ClientConnection& connection) {
    try {
      connection.request("DELETE", sandbox_target(id));
    } catch (const Error& error) {
      if (error.code() != Code::kNotFound || !may_be_done) {
        may_be_done = may_be_done || connection.progress() == Progress::kSent;
        throw;
      }
    }
  });
}

std::vector<std::string> Client::remove_selected(const Labels& labels) {
  auto result = read<api::Deleted>(send("DELETE", selecting("sandboxes", labels)));
  check_whole(result.incomplete);
  return std::move(result.deleted);
}

api::EgressStatus Client::egress(std::string_view id) {
  return read<api::EgressStatus>(send("GET", sandbox_target(id, "/egress")));
}

api::EgressStatus Client::set_egress(std::string_view id, const api::Egress& egress) {
  return read<api::EgressStatus>(send("PUT", sandbox_target(id, "/egress"), encode(egress)));
}

api::Preview Client::create_preview(std::string_view id, const api::PreviewSpec& spec) {
  return read<api::Preview>(send("POST", sandbox_target(id, "/previews"), encode(spec)));
}

api::CommandResult Client::exec(std::string_view id, const api::Command& command) {
  return call(id, api::routes::kExec, command);
}

api::CommandResult Client::exec(std::string_view id, const api::Command& command,
                                const CommandStreams& streams) {
  std::optional<api::CommandResult> result;
  const Sink take = [&](std::string_view line) {
    const auto event = read_event<api::ExecEvent>(line);
    deliver_output(event.output, streams.on_output);
    deliver_output(event.error_output, streams.on_error_output);
    if (event.result) {
      result = event.result;
    }
  };

  const RouteCall call(id, api::routes::kExec, command);
  connections_->use(options_, Repeat::kUnsafe, [&](ClientConnection& connection) {
    connection.converse(call.target + "/stream", call.body + "\n", streams.input, by_lines(take));
  });
  if (!result) {
    throw Error(Code::kUnreachable, "the node ended the stream without a result");
  }
  return *result;
}

void Client::check_whole(const std::optional<std::string>& incomplete) const {
  if (incomplete && !options_.on_incomplete) {
    throw NodeError({.code = "incomplete", .message = "the reply is incomplete: " + *incomplete});
  }
  if (incomplete) {
    options_.on_incomplete(*incomplete);
  }
}

std::string Client::send(std::string_view verb, std::string_view target, std::string_view body) {
  std::string reply;
  connections_->use(
      options_, verb == "GET" ? Repeat::kSafe : Repeat::kUnsafe,
      [&](ClientConnection& connection) { reply = connection.request(verb, target, body); });
  return reply;
}

std::string Client::send(const RouteCall& call, const Producer& produce, Replay replay) {
  std::string reply;
  connections_->use(options_, Repeat::kUnsafe, [&](ClientConnection& connection) {
    reply = connection.upload(call.verb, call.target, produce, replay);
  });
  return reply;
}

void Client::receive(const RouteCall& call, const Consumer& consume) {
  connections_->use(options_, Repeat::kSafe, [&](ClientConnection& connection) {
    connection.download(call.target, consume);
  });
}

void Client::receive_lines(const RouteCall& call, const Sink& take) {
  receive(call, by_lines(take));
}

Upgraded Client::switch_to(const RouteCall& call, Protocol protocol) {
  http::Fields fields{{"Upgrade", "tcp"}};
  if (protocol == Protocol::kWebSocket) {
    fields = {{"Upgrade", "websocket"},
              {"Sec-WebSocket-Version", "13"},
              {"Sec-WebSocket-Key", to_base64(random_bytes(16))}};
  }

  Upgraded stream;
  connections_->use(options_, Repeat::kSafe, [&](ClientConnection& connection) {
    stream = connection.upgrade(call.target, fields);
  });
  return stream;
}

}  // namespace cloche
