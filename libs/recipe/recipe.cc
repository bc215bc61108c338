#include "libs/recipe/recipe.h"

#include "cloche/environment.h"
#include "cloche/error.h"
#include "libs/json/relaxed_json.h"
#include "libs/recipe/repeated_keys.h"
#include "libs/validation/validation.h"

namespace cloche::recipe {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kComplaintBytes = 1500;

constexpr const char* kInstallPackages = R"(
if command -v apt-get >/dev/null; then
  export DEBIAN_FRONTEND=noninteractive
  apt-get -q update --error-on=any
  apt-get -q install --yes --no-install-recommends -- "$@"
  apt-get clean
  rm -rf /var/lib/apt/lists/*
elif command -v apk >/dev/null; then
  apk add --no-cache -- "$@"
else
  echo 'the base has neither apt-get nor apk; install its packages in "commands"' >&2
  exit 1
fi)";

// Bytecode is compiled now, since every sandbox would otherwise do it again.
constexpr const char* kInstallPythonPackages = R"(
if command -v uv >/dev/null; then
  uv pip install --system --break-system-packages --no-cache --compile-bytecode -- "$@"
else
  PIP_BREAK_SYSTEM_PACKAGES=1 python3 -m pip install --no-cache-dir -- "$@"
fi)";

Step installation(const char* script, const std::vector<std::string>& packages) {
  api::Command command{.argv = {"/bin/sh", "-ec", script, "sh"}, .cwd = "/", .user = "0"};
  command.argv.insert(command.argv.end(), packages.begin(), packages.end());
  return {.title = "install " + join(packages, " "), .command = std::move(command)};
}

// The host's index may be the only one that its network reaches.
Step python_installation(const std::vector<std::string>& packages) {
  Step step = installation(kInstallPythonPackages, packages);
  for (const char* name : {"PIP_INDEX_URL", "UV_INDEX_URL", "UV_DEFAULT_INDEX"}) {
    if (const auto index = variable(name); index && step.command) {
      if (const auto parts = split(*index, "/");
          parts.size() > 1 && parts[1].find('@') != std::string_view::npos) {
        throw Error(Code::kInvalidArgument,
                    concat(name, " holds credentials, which the build must not see; take them ",
                           "out, and give them to `cloche image build` with --secret"));
      }
      step.command->env = {{"PIP_INDEX_URL", *index}, {"UV_DEFAULT_INDEX", *index}};
    }
  }
  return step;
}

// A recipe from a stranger must not pick up the user's other files.
Step copying(const Path& folder, const std::string& from, const std::string& to) {
  std::error_code missing;
  const Path source = fs::canonical(folder / from, missing);
  if (missing || !is_within(source, folder)) {
    throw Error(Code::kInvalidArgument,
                concat(R"("files" names )", quote(from), ", which ",
                       missing ? "does not exist" : "is outside the recipe's folder"));
  }
  if (!to.starts_with('/')) {
    throw Error(Code::kInvalidArgument,
                concat(R"("files" needs an absolute path in the image, not )", quote(to)));
  }
  return {.title = concat("copy ", from, " to ", to), .from = source, .to = to};
}

Plan plan_for(const Recipe& recipe, const Path& folder) {
  validate_env(recipe.env);
  if (recipe.workdir && !recipe.workdir->starts_with('/')) {
    throw Error(Code::kInvalidArgument, R"("workdir" must be an absolute path)");
  }

  // An index may serve its files from any host. The operator's ceiling still holds.
  Plan plan{.sandbox = {.image = recipe.base,
                        .env = recipe.env,
                        .labels = {{"cloche.role", "image-builder"}},
                        .egress = api::Egress{.allow = {{.host = "*"}}}},
            .image = {.env = recipe.env, .workdir = recipe.workdir, .user = recipe.user}};

  if (!recipe.packages.empty()) {
    plan.steps.push_back(installation(kInstallPackages, recipe.packages));
  }
  if (!recipe.python_packages.empty()) {
    plan.steps.push_back(python_installation(recipe.python_packages));
  }
  for (const auto& [from, to] : recipe.files) {
    plan.steps.push_back(copying(folder, from, to));
  }

  for (const std::string& line : recipe.commands) {
    api::Command command{.command = line, .user = "0"};
    if (recipe.workdir) {
      command.command = concat(R"(mkdir -p "$WORKDIR" && cd "$WORKDIR" || exit; )", line);
      command.env["WORKDIR"] = *recipe.workdir;
    }
    plan.steps.push_back({.title = line, .command = std::move(command)});
  }
  return plan;
}

}  // namespace

Plan read_plan(const Path& file) {
  try {
    const std::string written = read_file(file);
    const std::string text = strict_json(written);
    refuse_repeated_keys(written);
    return plan_for(decode<Recipe>(text, UnknownKeys::kRefuse),
                    fs::canonical(fs::absolute(file).parent_path()));
  } catch (const Error& error) {
    throw Error(Code::kInvalidArgument, concat("the recipe ", file, ": ", error.what()));
  }
}

void require_success(const Step& step, const api::CommandResult& result) {
  if (result.exit_code == 0) {
    return;
  }

  std::string complaint;
  append_to_tail(complaint, trim(result.error_output), kComplaintBytes);
  throw Error(Code::kImageUnavailable, concat("the step ", quote(step.title),
                                              result.outcome == api::Outcome::kOutOfMemory
                                                  ? " ran out of memory"
                                                  : concat(" ended with code ", result.exit_code),
                                              complaint.empty() ? "" : ": ", complaint));
}

}  // namespace cloche::recipe
