#include "sdk/cli/top.h"

#include <unistd.h>

#include <thread>

#include "sdk/cli/values.h"

namespace cloche::cli {
namespace {

constexpr std::string_view kClearScreen = "\x1b[H\x1b[2J";

std::string show_mb(std::int64_t mb) {
  return show_bytes(mb << 20);
}

std::string show_count(std::int64_t count) {
  return concat(count);
}

template <class Show>
std::string out_of(std::string used, std::optional<std::int64_t> most, Show show) {
  return most ? concat(used, " / ", show(*most)) : std::move(used);
}

// A tenant's token is not shown the nodes.
api::Nodes nodes_if_allowed(Client& client) {
  try {
    return client.nodes();
  } catch (const Error& error) {
    if (error.code() != Code::kPermissionDenied) {
      throw;
    }
    return {};
  }
}

std::vector<Table> tables_of(const api::Nodes& all, const std::vector<api::Tenant>& tenants) {
  Table nodes{{"NODE", "STATE", "RUNNING", "ASLEEP", "MEMORY", "QUEUED"}};
  Table pools{pool_heading()};
  pools[0].insert(pools[0].begin(), "NODE");
  for (const api::NodeStatus& node : all.nodes) {
    const bool is_cut_off = node.name == all.node && all.connected == false;
    const api::Holdings& held = node.holdings;
    nodes.push_back(
        {node.name, concat(node.draining ? "draining" : "serving", is_cut_off ? ", no etcd" : ""),
         out_of(concat(held.running), node.max_sandboxes, show_count),
         concat(held.sandboxes - held.running),
         out_of(show_mb(held.memory_mb), node.max_memory_mb, show_mb), concat(node.queued)});
    for (const api::PoolStatus& pool : node.pools) {
      std::vector<std::string>& row = pools.emplace_back(pool_row(pool));
      row.insert(row.begin(), node.name);
    }
  }

  Table teams{{"TENANT", "SANDBOXES", "MEMORY", "DISK", "STORAGE", "REQUESTS"}};
  for (const api::Tenant& tenant : tenants) {
    const api::Holdings& held = tenant.holdings;
    teams.push_back({tenant.name, out_of(concat(held.sandboxes), tenant.max_sandboxes, show_count),
                     out_of(show_mb(held.memory_mb), tenant.max_memory_mb, show_mb),
                     out_of(show_mb(held.disk_mb), tenant.max_disk_mb, show_mb),
                     out_of(show_bytes(held.storage_bytes), tenant.max_storage_mb, show_mb),
                     concat(held.requests)});
  }

  std::vector<Table> tables{nodes, pools, teams};
  std::erase_if(tables, [](const Table& table) { return table.size() == 1; });
  return tables;
}

}  // namespace

void Top::declare(Syntax& syntax) {
  syntax.option("--interval", &interval, "SECONDS", "Between looks; 1 by default");
  syntax.flag("--once", once, "Look once, as it does when its output is no terminal");
  syntax.json(json);
}

int Top::run() const {
  const std::chrono::duration<double> pause(std::max(parse_seconds(interval, "--interval"), 0.1));
  const bool goes_on = !once && !json && ::isatty(STDOUT_FILENO) == 1;
  Client client = connect();
  while (true) {
    const api::Nodes nodes = nodes_if_allowed(client);
    const std::vector<api::Tenant> tenants = client.tenants();
    if (json) {
      print_line(
          concat(R"({"nodes":)", encode(nodes.nodes), R"(,"tenants":)", encode(tenants), "}"));
      return 0;
    }

    write_blocking(STDOUT_FILENO, goes_on ? kClearScreen : "");
    for (bool is_first = true; const Table& table : tables_of(nodes, tenants)) {
      if (!std::exchange(is_first, false)) {
        print_line("");
      }
      print_table(table);
    }
    if (!goes_on) {
      return 0;
    }
    std::this_thread::sleep_for(pause);
  }
}

std::vector<std::string> pool_heading() {
  return {"BACKEND", "IMAGE", "CPUS", "MEMORY", "WARM", "HITS", "MISSES", "ERROR"};
}

std::vector<std::string> pool_row(const api::PoolStatus& pool) {
  const api::Shape& shape = pool.shape;
  return {shape.backend,
          shape.template_name ? "template " + *shape.template_name : shape.image,
          concat(shape.cpus),
          show_mb(shape.memory_mb),
          concat(pool.warm, " / ", pool.target),
          concat(pool.hits),
          concat(pool.misses),
          pool.error.value_or("")};
}

}  // namespace cloche::cli
