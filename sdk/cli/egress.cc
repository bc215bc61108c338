// `cloche egress`, and the flags --allow-host and --secret.
#include "sdk/cli/egress.h"

#include <algorithm>

#include "libs/net/host_name.h"
#include "libs/net/rules.h"
#include "sdk/cli/commands.h"

namespace cloche::cli {
namespace {

api::EgressRule rule_for(std::string_view text) {
  if (text.find('/') != std::string_view::npos) {
    throw Error(
        Code::kInvalidArgument,
        concat("--allow-host takes HOST or HOST:PORT, not a URL or range like ", quote(text)));
  }

  api::EgressRule rule;
  if (const std::int64_t port = net::take_port(text); port != 0) {
    rule.ports.push_back(port);
  }
  rule.host = text;
  return rule;
}

std::string place_of(const api::Denial& denial) {
  return net::Endpoint{.host = denial.host, .port = denial.port}.text();
}

struct Egress {
  void declare(Syntax& syntax) {
    syntax.sandbox(id);
    flags.declare(syntax);
    syntax.flag("--replace", replaces, "Drop the present rules and secrets first");
    syntax.json(json);
  }

  [[nodiscard]] int run() const {
    const std::optional<api::Egress> given = flags.egress();
    Client client = connect();
    api::EgressStatus status = replaces ? api::EgressStatus() : client.egress(id);
    if (given || replaces) {
      api::Egress wanted = given.value_or(api::Egress());
      wanted.allow.insert(wanted.allow.begin(), status.allow.begin(), status.allow.end());
      wanted.secrets.insert(wanted.secrets.begin(), status.secrets.begin(), status.secrets.end());
      status = client.set_egress(id, wanted);
    }

    Table rows;
    for (const api::EgressRule& rule : status.allow) {
      rows.push_back({"allow", net::describe(rule)});
    }
    for (const std::string& name : status.secrets) {
      rows.push_back({"secret", name});
    }
    for (const api::Denial& denial : status.denied) {
      rows.push_back({"denied", place_of(denial), concat(denial.count, " x"), denial.reason});
    }
    json ? print_line(encode(status)) : print_table(rows);
    return 0;
  }

  std::string id;
  EgressFlags flags;
  bool replaces = false;
  bool json = false;
};

}  // namespace

void EgressFlags::declare(Syntax& syntax) {
  syntax.option("--allow-host", &hosts, "HOST[:PORT]", "Let it reach this host, *.DOMAIN or *");
  syntax.option("--secret", &secrets, "NAME", "Let it use this secret of the node's, unseen");
}

std::optional<api::Egress> EgressFlags::egress() const {
  api::Egress egress{.secrets = secrets};
  std::ranges::transform(hosts, std::back_inserter(egress.allow), rule_for);
  return egress == api::Egress() ? std::nullopt : std::optional(egress);
}

void report_denials(Client& client, const std::string& id) {
  std::vector<api::Denial> denials;
  try {
    denials = client.egress(id).denied;
  } catch (const Error&) {
    return;  // The sandbox has gone, which the command's end has told.
  }

  std::vector<std::string> flags;
  for (const api::Denial& denial : denials) {
    complain(concat("denied ", place_of(denial), ": ", denial.reason));
    const std::string flag = "--allow-host " + denial.host;
    if (denial.unlisted && std::ranges::count(flags, flag) == 0) {
      flags.push_back(flag);
    }
  }
  if (!flags.empty()) {
    complain("to allow that, add " + join(flags, " "));
  }
}

void add_egress_command(Syntax& root) {
  root.add<Egress>("egress", "Show or change what a sandbox may reach, and what it was denied");
}

}  // namespace cloche::cli
