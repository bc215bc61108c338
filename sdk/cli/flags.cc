#include "sdk/cli/flags.h"

#include <unistd.h>

#include "cloche/environment.h"
#include "sdk/cli/output.h"
#include "sdk/cli/values.h"

namespace cloche::cli {
namespace {

CopyPair split_copy(const std::string& text, std::size_t colon, std::string_view flag) {
  if (colon == 0 || colon >= text.size() - 1) {
    throw Error(Code::kInvalidArgument, concat(flag, " takes SRC:DST, not ", quote(text)));
  }
  return {.from = text.substr(0, colon), .to = text.substr(colon + 1)};
}

api::Mount parse_mount(const std::string& text) {
  const bool writable = text.ends_with(":rw");
  const std::string pair =
      writable || text.ends_with(":ro") ? text.substr(0, text.rfind(':')) : text;

  const std::size_t colon = pair.rfind(':');
  if (colon == 0 || colon == std::string::npos || pair[colon + 1] != '/') {
    throw Error(Code::kInvalidArgument,
                concat("--mount takes DIR:DST[:rw], with an absolute DST, not ", quote(text)));
  }

  const std::string source = pair.substr(0, colon);
  check(::access(source.c_str(), R_OK), "read ", quote(source));
  return {.source = std::filesystem::canonical(source),
          .target = pair.substr(colon + 1),
          .writable = writable};
}

api::VolumeUse parse_volume(const std::string& text) {
  const bool read_only = text.ends_with(":ro");
  const std::string pair =
      read_only || text.ends_with(":rw") ? text.substr(0, text.rfind(':')) : text;

  const std::size_t colon = pair.find(':');
  if (colon == 0 || colon == std::string::npos || pair[colon + 1] != '/' ||
      pair.find('/') < colon) {
    throw Error(Code::kInvalidArgument,
                concat("--volume takes NAME:DST[:ro], with an absolute DST, not ", quote(text),
                       "; for a folder of yours, use --mount or --copy"));
  }
  return {.name = pair.substr(0, colon), .path = pair.substr(colon + 1), .read_only = read_only};
}

}  // namespace

void ConfigFlag::declare(Syntax& syntax) {
  syntax.option("--config", &file, "FILE", "The node's config file");
}

NodeCommand ConfigFlag::node_command(std::string mode) const {
  return {.support_dir = this_program().parent_path().parent_path() / "lib/cloche",
          .mode = std::move(mode),
          .config_file = file};
}

void ConfigFlag::warn_if_given() const {
  if (file) {
    complain("--config is not used, because a running node has its own");
  }
}

void SandboxFlags::declare_machine(Syntax& syntax) {
  syntax.option("--backend", &given.backend, "NAME", "auto, microvm, namespace or container");
  syntax.option("--min-isolation", &min_isolation, "LEVEL",
                "Refuse less than namespace, emulated-vm, gvisor or kvm");
  syntax.option("--cpus", &given.cpus, "COUNT", "How many CPUs");
  syntax.option("--memory", &memory, "SIZE", "Such as 512M or 2G");
  syntax.option("--disk", &disk, "SIZE", "Room for files that it writes");
}

void SandboxFlags::declare(Syntax& syntax) {
  config.declare(syntax);
  declare_machine(syntax);
  syntax.option("--image", &given.image, "NAME", "The root file system: a name or a reference");
  syntax.option("--template", &given.template_name, "NAME", "Start from a template");
  syntax.option("--checkpoint", &given.checkpoint, "ID", "Branch from a checkpoint");
  syntax.option("--ttl", &ttl, "SECONDS", "Delete it after this long; 0 is never");
  syntax.option("--hibernate-after", &hibernate_after, "SECONDS",
                "Hibernate it when idle this long");
  syntax.option("--archive-after", &archive_after, "SECONDS",
                "Then move it to the store after this long");
  syntax.option("--label", &labels, "NAME=VALUE", "Add a label");
  syntax.option("--copy", &copies, "SRC:DST", "Copy a file or folder in first");
  syntax.option("--mount", &mounts, "DIR:DST[:rw]", "Share a folder, read-only unless :rw");
  syntax.option("--volume", &volumes, "NAME:DST[:ro]", "Attach a volume, writable unless :ro");
  egress.declare(syntax);
}

api::SandboxSpec SandboxFlags::spec(const std::vector<std::string>& env) const {
  api::SandboxSpec spec = given;
  spec.min_isolation = if_given(min_isolation, parse_choice<api::Isolation>, "--min-isolation");
  spec.memory_mb = if_given(memory, parse_megabytes, "--memory");
  spec.disk_mb = if_given(disk, parse_megabytes, "--disk");
  spec.ttl_seconds = if_given(ttl, parse_seconds, "--ttl");
  spec.hibernate_after_seconds = if_given(hibernate_after, parse_seconds, "--hibernate-after");
  spec.archive_after_seconds = if_given(archive_after, parse_seconds, "--archive-after");
  std::ranges::transform(volumes, std::back_inserter(spec.volumes), parse_volume);
  spec.env = parse_pairs(env, "--env");
  spec.labels = parse_pairs(labels, "--label");
  spec.egress = egress.egress();
  return spec;
}

std::vector<CopyPair> SandboxFlags::copies_in() const {
  std::vector<CopyPair> pairs;
  for (const std::string& text : copies) {
    const CopyPair& pair = pairs.emplace_back(parse_copy_in(text));
    check(::access(pair.from.c_str(), R_OK), "read ", quote(pair.from));
  }
  return pairs;
}

void SandboxFlags::require_apart_from_mounts(const Path& path, std::string_view flag) const {
  for (const std::string& text : mounts) {
    const api::Mount mount = parse_mount(text);
    if (mount.writable && (leads_through(path, mount.source) ||
                           is_within(mount.source, std::filesystem::weakly_canonical(
                                                       std::filesystem::absolute(path))))) {
      throw Error(
          Code::kInvalidArgument,
          concat(flag, ": ", quote(path.native()), " overlaps the writable mount ", quote(text),
                 ", where a sandbox could leave a link to other files of yours; ",
                 "use the mount alone, or another folder"));
    }
  }
}

NodeCommand SandboxFlags::private_node(const std::string& plugin) const {
  NodeCommand command = config.node_command("private");
  command.set("pool", "keep_warm", false);

  std::vector<api::Mount> shared;
  std::ranges::transform(mounts, std::back_inserter(shared), parse_mount);
  if (!shared.empty()) {
    command.set(plugin, "mounts", shared);
  }
  return command;
}

bool SandboxFlags::uses_running_node() const {
  if (variable("CLOCHE_URL")) {
    return true;
  }

  const bool names_stored = given.template_name || given.checkpoint || !volumes.empty();
  if (names_stored && !std::filesystem::exists(default_data_dir() / kAnnouncementFile)) {
    throw Error(Code::kNotFound,
                "templates, checkpoints and volumes belong to a node, and none is running; start "
                "`cloche serve`, or set CLOCHE_URL");
  }
  return names_stored;
}

void SandboxFlags::check_for_running_node() const {
  config.warn_if_given();
  if (!mounts.empty()) {
    throw Error(Code::kPermissionDenied,
                "--mount needs a private node, since only a node's operator can share a folder; "
                "use --copy, or set `mounts` in the node's config");
  }
}

void ProgramFlags::declare(Syntax& syntax) {
  declare_env(syntax, env);
  syntax.option("--cwd", &cwd, "DIR", "The working directory");
  syntax.user(user);
}

Labels ProgramFlags::variables() const {
  return parse_pairs(env, "--env");
}

void WorkloadFlags::declare(Syntax& syntax) {
  syntax.option("--timeout", &timeout, "SECONDS", "Kill the command after this long");
  syntax.workload(words);
}

void WorkloadFlags::require_words() const {
  if (words.empty()) {
    throw Error(Code::kInvalidArgument,
                "give the command after --, as in: cloche run -- echo hello");
  }
}

api::Command WorkloadFlags::command(const ProgramFlags& program) const {
  require_words();
  auto command = program.as<api::Command>();
  command.argv = words;
  command.timeout_seconds = timeout_seconds();
  return command;
}

std::optional<double> WorkloadFlags::timeout_seconds() const {
  return if_given(timeout, parse_seconds, "--timeout");
}

void declare_env(Syntax& syntax, std::vector<std::string>& env) {
  syntax.option("--env", &env, "NAME=VALUE", "Set a variable");
}

CopyPair parse_copy_in(const std::string& text) {
  return split_copy(text, text.rfind(':'), "--copy");
}

CopyPair parse_copy_out(const std::string& text) {
  return split_copy(text, text.find(':'), "--copy-out");
}

}  // namespace cloche::cli
