// `cloche create`, `ls` and `rm`.
#include "sdk/cli/commands.h"
#include "sdk/cli/output.h"

namespace cloche::cli {

int create(const Flags& flags) {
  warn_of_unused_config(flags);
  const api::SandboxSpec spec = spec_of(flags);
  const api::Sandbox sandbox = Client(NodeAddress::discover()).create(spec);
  print_line(flags.json ? encode(sandbox) : sandbox.id);
  return 0;
}

int list(const Flags& flags) {
  const Labels selection = parse_pairs(flags.labels, "--label");
  const std::vector<api::Sandbox> sandboxes = Client(NodeAddress::discover()).list(selection);
  if (flags.json) {
    print_line(encode(sandboxes));
    return 0;
  }

  std::vector<std::vector<std::string>> rows{
      {"ID", "STATE", "BACKEND", "ISOLATION", "IMAGE", "EXPIRES", "LABELS"}};
  for (const api::Sandbox& sandbox : sandboxes) {
    std::vector<std::string> labels;
    labels.reserve(sandbox.labels.size());
    for (const auto& [name, value] : sandbox.labels) {
      labels.push_back(concat(name, "=", value));
    }
    rows.push_back({sandbox.id, concat(name_of(sandbox.state)), sandbox.backend,
                    concat(name_of(sandbox.isolation)), sandbox.image,
                    sandbox.expires_at.value_or("never"), join(labels, ",")});
  }
  print_table(rows);
  return 0;
}

int remove(const Flags& flags) {
  if (flags.ids.empty() == flags.labels.empty()) {
    throw Error(Code::kInvalidArgument,
                "give either the ids of the sandboxes to delete, or --label");
  }

  Client client(NodeAddress::discover());
  if (!flags.labels.empty()) {
    for (const std::string& id : client.remove_selected(parse_pairs(flags.labels, "--label"))) {
      print_line(id);
    }
  }

  int status = 0;
  for (const std::string& id : flags.ids) {
    try {
      client.remove(id);
    } catch (const Error& error) {
      complain(error.what());
      status = 1;
    }
  }
  return status;
}

}  // namespace cloche::cli
