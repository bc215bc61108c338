#include "plugins/guest-client/arguments.h"

#include <cmath>

#include "cloche/error.h"
#include "libs/validation/validation.h"

namespace cloche::guest_client {
namespace {

std::string user_of(const std::optional<std::string>& user, const api::Workplace& workplace) {
  validate_text(user.value_or(""), kMaxUserBytes, "\"user\"");
  return user.value_or(workplace.defaults.user);
}

}  // namespace

void require_program(const api::Command& command) {
  if (command.argv.empty() != command.command.has_value()) {
    throw Error(Code::kInvalidArgument,
                R"(give either "argv" or "command" (a shell line), and not both)");
  }
}

wire::Exec exec_of(const api::Command& command, const api::Workplace& workplace) {
  wire::Exec exec;
  std::size_t total = 0;
  for (const std::string& argument : command.argv) {
    validate_text(argument, kMaxOneArgumentBytes, "an argument");
    total += argument.size() + 1;
    exec.add_argv(argument);
  }
  validate_size(total, kMaxArgumentBytes, "\"argv\"");

  if (command.command) {
    validate_text(*command.command, kMaxOneArgumentBytes, "\"command\"");
    exec.set_shell_line(*command.command);
  }

  // Inserting leaves what is there, so the command's own variables win.
  validate_env(command.env);
  std::map<std::string, std::string> env = command.env;
  env.insert(workplace.defaults.env.begin(), workplace.defaults.env.end());
  for (const auto& [name, value] : env) {
    exec.add_env(concat(name, "=", value));
  }

  exec.set_cwd(command.cwd ? absolute_path(*command.cwd, "\"cwd\"", workplace)
                           : workplace.defaults.workdir);
  exec.set_user(user_of(command.user, workplace));
  exec.set_timeout_ms(milliseconds_of(command.timeout_seconds.value_or(0)));
  exec.set_has_stdin(command.input.has_value());
  return exec;
}

std::uint64_t milliseconds_of(double seconds) {
  return static_cast<std::uint64_t>(std::ceil(seconds * 1000));
}

std::string absolute_path(const std::string& path, std::string_view field,
                          const api::Workplace& workplace) {
  validate_path(path, field);
  const std::string whole =
      path.starts_with('/') ? path : concat(workplace.defaults.workdir, "/", path);

  std::string result;
  for (const std::string_view part : split(whole, "/")) {
    if (part != ".") {
      result.append("/").append(part);
    }
  }
  return result.empty() || whole.ends_with('/') || whole.ends_with("/.") ? result + "/" : result;
}

wire::Request file_request(const api::Workplace& workplace, const std::string& path,
                           const std::optional<std::string>& user, std::string_view field) {
  wire::Request request;
  request.mutable_file()->set_path(absolute_path(path, field, workplace));
  request.mutable_file()->set_user(user_of(user, workplace));
  return request;
}

void add_globs(wire::Request& request, const std::vector<std::string>& include,
               const std::vector<std::string>& exclude) {
  validate_size(include.size() + exclude.size(), kMaxGlobs, "the request", "globs");
  for (const std::string& glob : include) {
    validate_path(glob, "a glob");
    request.mutable_file()->add_include(glob);
  }
  for (const std::string& glob : exclude) {
    validate_path(glob, "a glob");
    request.mutable_file()->add_exclude(glob);
  }
}

wire::Request job_request(const std::string& id) {
  wire::Request request;
  request.mutable_job()->set_id(id);
  return request;
}

}  // namespace cloche::guest_client
