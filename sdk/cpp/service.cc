// The client's calls for watching and running a node.

#include "cloche/client.h"
#include "sdk/cpp/connections.h"
#include "sdk/cpp/lines.h"

namespace cloche {

api::Nodes Client::nodes() {
  return read<api::Nodes>(send("GET", "/v1/nodes"));
}

std::vector<api::Tenant> Client::tenants() {
  return read<api::Tenants>(send("GET", "/v1/tenants")).tenants;
}

api::Drain Client::drain() {
  return read<api::Drain>(send("POST", "/v1/drain"));
}

void Client::undrain() {
  send("DELETE", "/v1/drain");
}

std::vector<api::PoolStatus> Client::pools() {
  return read<api::PoolStatuses>(send("GET", "/v1/pools")).pools;
}

std::vector<api::PoolStatus> Client::set_pools(const std::vector<api::PoolConfig>& pools) {
  const api::PoolConfigs all{.pools = pools};
  return read<api::PoolStatuses>(send("PUT", "/v1/pools", encode(all))).pools;
}

std::vector<api::PoolStatus> Client::set_pool(const api::PoolConfig& pool) {
  const api::PoolConfigs one{.pools = {pool}, .keep_others = true};
  return read<api::PoolStatuses>(send("PUT", "/v1/pools", encode(one))).pools;
}

api::Reloaded Client::reload() {
  return read<api::Reloaded>(send("POST", "/v1/reload"));
}

std::string Client::metrics() {
  return send("GET", "/metrics");
}

void Client::follow_events(const std::function<void(const api::SandboxEvent&)>& take,
                           const std::function<void()>& on_begun) {
  const Sink take_line = [&take](std::string_view line) {
    read_event<api::ExecEvent>(line);  // Throws if it is an error.
    take(read<api::SandboxEvent>(line));
  };
  connections_->use(options_, Repeat::kSafe, [&](ClientConnection& connection) {
    connection.download("/v1/events", [&](const Source& source) {
      if (on_begun) {
        on_begun();
      }
      by_lines(take_line)(source);
    });
  });
  throw Error(Code::kUnreachable, "the node has ended the stream of events");
}

}  // namespace cloche
