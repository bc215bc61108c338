// `cloche create`, `ls`, `rm` and `usage`.
#include <algorithm>
#include <cmath>

#include "sdk/cli/commands.h"
#include "sdk/cli/copier.h"
#include "sdk/cli/fresh_sandbox.h"
#include "sdk/cli/values.h"

namespace cloche::cli {
namespace {

struct Create {
  void declare(Syntax& syntax) {
    flags.declare(syntax);
    declare_env(syntax, env);
    syntax.json(json);
  }

  [[nodiscard]] int run() const {
    flags.check_for_running_node();
    const api::SandboxSpec spec = flags.spec(env);
    const std::vector<CopyPair> copies = flags.copies_in();

    Client client = connect();
    const api::Sandbox sandbox = client.create(spec);
    if (!copies.empty()) {
      Loan until_copied(client.address(), sandbox.id, std::nullopt);
      for (const CopyPair& pair : copies) {
        Copier(client, sandbox.id, {}).push(pair.from, pair.to);
      }
      until_copied.keep();
    }
    print_line(json ? encode(sandbox) : sandbox.id);
    return 0;
  }

  SandboxFlags flags;
  std::vector<std::string> env;
  bool json = false;
};

struct ListSandboxes {
  void declare(Syntax& syntax) {
    syntax.option("--label", &labels, "NAME=VALUE", "Only those with this label");
    syntax.json(json);
  }

  [[nodiscard]] int run() const {
    const Labels selection = parse_pairs(labels, "--label");
    const std::vector<api::Sandbox> sandboxes = connect().list(selection);

    Table rows{{"ID", "STATE", "BACKEND", "ISOLATION", "IMAGE", "EXPIRES", "LABELS"}};
    std::ranges::transform(sandboxes, std::back_inserter(rows), row_for);
    json ? print_line(encode(sandboxes)) : print_table(rows);
    return 0;
  }

  static std::vector<std::string> row_for(const api::Sandbox& sandbox) {
    std::vector<std::string> pairs;
    pairs.reserve(sandbox.labels.size());
    for (const auto& [name, value] : sandbox.labels) {
      pairs.push_back(concat(name, "=", value));
    }
    const bool asleep = sandbox.state == api::SandboxState::kHibernated ||
                        sandbox.state == api::SandboxState::kArchived;
    return {sandbox.id,      concat(name_of(sandbox.state)),
            sandbox.backend, concat(name_of(sandbox.isolation)),
            sandbox.image,   sandbox.expires_at.value_or(asleep ? "-" : "never"),
            join(pairs, ",")};
  }

  std::vector<std::string> labels;
  bool json = false;
};

struct RemoveSandboxes {
  void declare(Syntax& syntax) {
    syntax.optional_argument("ID", &ids, "The sandboxes");
    syntax.option("--label", &labels, "NAME=VALUE", "All with this label");
  }

  [[nodiscard]] int run() const {
    if (ids.empty() == labels.empty()) {
      throw Error(Code::kInvalidArgument,
                  "give either the ids of the sandboxes to delete, or --label");
    }

    Client client = connect();
    if (!labels.empty()) {
      for (const std::string& id : client.remove_selected(parse_pairs(labels, "--label"))) {
        print_line(id);
      }
    }
    return try_each(ids, [&client](const std::string& id) { client.remove(id); });
  }

  std::vector<std::string> ids;
  std::vector<std::string> labels;
};

struct Usage : Query<routes::kUsage> {
  void declare(Syntax& syntax) { begin(syntax); }

  [[nodiscard]] int run() const {
    ask([](const api::Usage& usage) {
      print_table({{"CPU", "PROCESSES", "MEMORY", "DISK", "DISK FREE"},
                   {concat(encode(std::round(usage.cpu_seconds * 100) / 100), " s"),
                    concat(usage.processes), show_bytes(usage.memory_bytes),
                    show_bytes(usage.disk_bytes), show_bytes(usage.disk_free_bytes)}});
    });
    return 0;
  }
};

}  // namespace

void add_sandbox_commands(Syntax& root) {
  root.add<Create>("create", "Create a sandbox on the node, and print its id");
  root.add<ListSandboxes>("ls", "List sandboxes");
  root.add<RemoveSandboxes>("rm", "Delete sandboxes");
  root.add<Usage>("usage", "Show the CPU time, memory and disk that a sandbox uses");
}

}  // namespace cloche::cli
