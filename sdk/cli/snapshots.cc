// `cloche fork`, `hibernate`, `checkpoint`, `template` and `volume`.
#include <algorithm>

#include "sdk/cli/commands.h"
#include "sdk/cli/flags.h"
#include "sdk/cli/values.h"

namespace cloche::cli {
namespace {

// The base of a command that takes a snapshot.
struct Taking {
  void begin(Syntax& syntax) {
    syntax.sandbox(id);
    syntax.option("--contents", &asked, "WHAT", "memory or disk; by default, the most possible");
    syntax.json(json);
  }

  [[nodiscard]] std::optional<api::Contents> contents() const {
    return if_given(asked, parse_choice<api::Contents>, "--contents");
  }

  void report(api::Contents given, const std::string& line, const auto& reply) const {
    if (!json && !asked && given == api::Contents::kDisk) {
      complain("the snapshot holds the disk alone, with no processes");
    }
    print_line(json ? encode(reply) : line);
  }

  std::string id;
  std::optional<std::string> asked;
  bool json = false;
};

struct Fork : Taking {
  void declare(Syntax& syntax) {
    begin(syntax);
    syntax.option("--count", &count, "COUNT", "How many children; 1 by default");
    syntax.option("--ttl", &ttl, "SECONDS", "Delete them after this long; 0 is never");
    declare_env(syntax, env);
    syntax.option("--label", &labels, "NAME=VALUE", "Add a label");
  }

  [[nodiscard]] int run() const {
    constexpr std::int64_t kMaxCount = 256;
    if (count < 1 || count > kMaxCount) {
      throw Error(Code::kInvalidArgument,
                  concat("--count takes 1 to ", kMaxCount, ", not ", count));
    }

    const api::Child child{.env = parse_pairs(env, "--env"),
                           .labels = parse_pairs(labels, "--label")};
    const api::Fork fork = connect().fork(id, {.children = std::vector(count, child),
                                               .ttl_seconds = if_given(ttl, parse_seconds, "--ttl"),
                                               .contents = contents()});
    std::vector<std::string> ids;
    std::ranges::transform(fork.sandboxes, std::back_inserter(ids), &api::Sandbox::id);
    report(fork.contents, join(ids, "\n"), fork);
    return 0;
  }

  std::int64_t count = 1;
  std::optional<std::string> ttl;
  std::vector<std::string> env;
  std::vector<std::string> labels;
};

struct Hibernate {
  void declare(Syntax& syntax) {
    syntax.argument("ID", &ids, "The sandboxes");
    syntax.flag("--json", json, "Print each record as a line of JSON");
  }

  [[nodiscard]] int run() const {
    Client client = connect();
    return try_each(ids, [&](const std::string& id) {
      if (const api::Sandbox sandbox = client.hibernate(id); json) {
        print_line(encode(sandbox));
      }
    });
  }

  std::vector<std::string> ids;
  bool json = false;
};

struct CreateCheckpoint : Taking {
  void declare(Syntax& syntax) {
    begin(syntax);
    syntax.option("--name", &name, "NAME", "Something to know it by");
    syntax.option("--ttl", &ttl, "SECONDS", "Delete it after this long; by default, never");
  }

  [[nodiscard]] int run() const {
    const double ttl_seconds = if_given(ttl, parse_seconds, "--ttl").value_or(0);
    const api::Checkpoint checkpoint = connect().create_checkpoint(
        id, {.name = name, .contents = contents(), .ttl_seconds = ttl_seconds});
    report(checkpoint.contents, checkpoint.id, checkpoint);
    return 0;
  }

  std::optional<std::string> name;
  std::optional<std::string> ttl;
};

struct CreateTemplate : Taking {
  void declare(Syntax& syntax) {
    begin(syntax);
    syntax.option("--name", &name, "NAME", "Required. A template of this name is replaced");
  }

  [[nodiscard]] int run() const {
    if (name.empty()) {
      throw Error(Code::kInvalidArgument, "give the template a name, with --name");
    }
    const api::Checkpoint made =
        connect().create_template(id, {.name = name, .contents = contents()});
    report(made.contents, name, made);
    return 0;
  }

  std::string name;
};

struct CreateVolume {
  void declare(Syntax& syntax) {
    syntax.argument("NAME", &name, "The volume");
    syntax.option("--size", &size, "SIZE", "Such as 512M or 20G; by default, that of a disk");
    syntax.json(json);
  }

  [[nodiscard]] int run() const {
    const api::Volume volume = connect().create_volume(
        {.name = name, .size_mb = if_given(size, parse_megabytes, "--size")});
    print_line(json ? encode(volume) : volume.name);
    return 0;
  }

  std::string name;
  std::optional<std::string> size;
  bool json = false;
};

void show(const std::vector<api::Checkpoint>& all, bool json) {
  Table rows{
      {"ID", "NAME", "CONTENTS", "BACKEND", "SANDBOX", "PARENT", "SIZE", "CREATED", "EXPIRES"}};
  for (const api::Checkpoint& one : all) {
    rows.push_back({one.id, one.name.value_or("-"), concat(name_of(one.contents)), one.backend,
                    one.sandbox_id, one.parent_id.value_or("-"), show_bytes(one.size_bytes),
                    one.created_at, one.expires_at.value_or("never")});
  }
  json ? print_line(encode(all)) : print_table(rows);
}

void show(const std::vector<api::Volume>& all, bool json) {
  Table rows{{"NAME", "SIZE", "CREATED", "WRITER", "READERS"}};
  for (const api::Volume& one : all) {
    rows.push_back({one.name, show_bytes(one.size_mb << 20), one.created_at,
                    one.writer.value_or("-"), one.readers.empty() ? "-" : join(one.readers, ",")});
  }
  json ? print_line(encode(all)) : print_table(rows);
}

struct ListCheckpoints {
  void declare(Syntax& syntax) {
    syntax.optional_argument("ID", &id, "Only those of this sandbox");
    syntax.json(json);
  }

  [[nodiscard]] int run() const {
    show(connect().checkpoints(id), json);
    return 0;
  }

  std::optional<std::string> id;
  bool json = false;
};

template <auto kList>
struct ListStored {
  void declare(Syntax& syntax) { syntax.json(json); }

  [[nodiscard]] int run() const {
    show((connect().*kList)(), json);
    return 0;
  }

  bool json = false;
};

template <auto kRemove>
struct RemoveStored {
  void declare(Syntax& syntax) { syntax.argument("NAME", &names, "Those to delete"); }

  [[nodiscard]] int run() const {
    Client client = connect();
    return try_each(names, [&client](const std::string& name) { (client.*kRemove)(name); });
  }

  std::vector<std::string> names;
};

}  // namespace

void add_snapshot_commands(Syntax& root) {
  root.add<Fork>("fork", "Copy a running sandbox into new ones, and print their ids");
  root.add<Hibernate>("hibernate", "Save sandboxes and end their VMs, until the next call");

  Syntax checkpoint = root.group("checkpoint", "Save a sandbox as it is, to branch from later");
  checkpoint.add<CreateCheckpoint>("create", "Take one, and print its id");
  checkpoint.add<ListCheckpoints>("ls", "List checkpoints");
  checkpoint.add<RemoveStored<&Client::remove_checkpoint>>("rm",
                                                           "Delete checkpoints, by id or name");
  checkpoint.defaults_to("create");

  Syntax templates = root.group("template", "Promote a sandbox to a name that others start from");
  templates.add<CreateTemplate>("create", "Make or replace one");
  templates.add<ListStored<&Client::templates>>("ls", "List templates");
  templates.add<RemoveStored<&Client::remove_template>>("rm", "Delete templates");
  templates.defaults_to("create");

  Syntax volume = root.group("volume", "Keep files in a named disk that outlives sandboxes");
  volume.add<CreateVolume>("create", "Make an empty one");
  volume.add<ListStored<&Client::volumes>>("ls", "List volumes");
  volume.add<RemoveStored<&Client::remove_volume>>("rm", "Delete volumes, with all their files");
}

}  // namespace cloche::cli
