// `cloche drain`, `reload`, `events` and `pool`.

#include <algorithm>
#include <thread>

#include "sdk/cli/commands.h"
#include "sdk/cli/top.h"
#include "sdk/cli/values.h"

namespace cloche::cli {
namespace {

struct Drain {
  void declare(Syntax& syntax) {
    syntax.flag("--wait", wait, "Go on until no sandbox is left");
    syntax.flag("--undo", undo, "Take sandboxes again");
    syntax.json(json);
    syntax.footer("It exits with 1 if any sandbox is still on the node.");
  }

  [[nodiscard]] int run() const {
    Client client = connect();
    if (undo) {
      client.undrain();
      return 0;
    }

    api::Drain all = client.drain();
    if (wait && !all.remaining.empty()) {
      complain(concat("waiting for ", all.remaining.size(), " sandboxes to move or end"));
    }
    while (wait && !all.remaining.empty()) {
      std::this_thread::sleep_for(std::chrono::seconds(1));
      api::Drain pass = client.drain();
      all.moved.merge(pass.moved);
      all.remaining = std::move(pass.remaining);
    }

    Table rows{{"ID", "OUTCOME"}};
    for (const auto& [id, node] : all.moved) {
      rows.push_back({id, "moved to " + node});
    }
    for (const auto& [id, reason] : all.remaining) {
      rows.push_back({id, "still here: " + reason});
    }
    json ? print_line(encode(all)) : print_table(rows);
    return all.remaining.empty() ? 0 : kExitFailed;
  }

  bool wait = false;
  bool undo = false;
  bool json = false;
};

struct Reload {
  void declare(Syntax& syntax) { syntax.json(json); }

  [[nodiscard]] int run() const {
    const api::Reloaded reloaded = connect().reload();
    if (json) {
      print_line(encode(reloaded));
    } else if (!reloaded.needs_restart.empty()) {
      complain("changes to these need a restart: " + join(reloaded.needs_restart, ", "));
    }
    return 0;
  }

  bool json = false;
};

struct Events {
  static void declare(Syntax& /*syntax*/) {}

  [[nodiscard]] static int run() {
    connect().follow_events([](const api::SandboxEvent& event) { print_line(encode(event)); });
    return 0;
  }
};

void print_pools(const std::vector<api::PoolStatus>& pools, bool json) {
  Table rows{pool_heading()};
  std::ranges::transform(pools, std::back_inserter(rows), pool_row);
  json ? print_line(encode(pools)) : print_table(rows);
}

struct ListPools {
  void declare(Syntax& syntax) { syntax.json(json); }

  [[nodiscard]] int run() const {
    print_pools(connect().pools(), json);
    return 0;
  }

  bool json = false;
};

struct SetPool {
  void declare(Syntax& syntax) {
    syntax.option("--warm", &warm, "COUNT", "How many sandboxes are to wait");
    syntax.option("--warm-max", &wanted.warm_max, "COUNT", "How far demand may raise that");
    syntax.option("--backend", &wanted.backend, "NAME", "The pool's backend");
    syntax.option("--image", &wanted.image, "NAME", "Its image");
    syntax.option("--template", &wanted.template_name, "NAME", "Or its template");
    syntax.option("--cpus", &wanted.cpus, "COUNT", "Its processors");
    syntax.option("--memory", &memory, "SIZE", "Its memory");
    syntax.option("--disk", &disk, "SIZE", "Its disk");
    syntax.json(json);
    syntax.footer("What is left out of the shape comes from the node's defaults.");
  }

  [[nodiscard]] int run() const {
    if (!warm) {
      throw Error(Code::kInvalidArgument, "say how many sandboxes are to wait, with --warm");
    }
    api::PoolConfig pool = wanted;
    pool.warm = *warm;
    pool.memory_mb = if_given(memory, parse_megabytes, "--memory");
    pool.disk_mb = if_given(disk, parse_megabytes, "--disk");
    print_pools(connect().set_pool(pool), json);
    return 0;
  }

  api::PoolConfig wanted;
  std::optional<std::int64_t> warm;
  std::optional<std::string> memory;
  std::optional<std::string> disk;
  bool json = false;
};

}  // namespace

void add_service_commands(Syntax& root) {
  root.add<Top>("top", "Watch the nodes, pools and tenants");
  root.add<Events>("events", "Print what becomes of sandboxes, as lines of JSON");
  root.add<Drain>("drain", "Stop the node taking sandboxes, and move those that it has");
  root.add<Reload>("reload", "Have the node read its config again");

  Syntax pool = root.group("pool", "Show and retune the node's warm pools");
  pool.add<ListPools>("ls", "List the pools");
  pool.add<SetPool>("set", "Change the pool of one shape, or add it");
}

}  // namespace cloche::cli
