#include "plugins/workbench/git/repository.h"

#include <algorithm>
#include <array>

#include "cloche/api/commands.h"
#include "cloche/call.h"
#include "cloche/files.h"
#include "cloche/process.h"
#include "libs/validation/validation.h"
#include "plugins/workbench/git/porcelain.h"

namespace cloche::git {
namespace {

constexpr std::string_view kLiteral = ":(literal)";
constexpr std::size_t kComplaintSize = 1500;

// Git's exit codes say little, so its words decide. The first that occurs wins.
constexpr auto kSymptoms = std::to_array<std::pair<std::string_view, Code>>({
    {"not match any", Code::kNotFound},
    {"Authentication failed", Code::kPermissionDenied},
    {"could not read Username", Code::kPermissionDenied},
    {"Permission denied", Code::kPermissionDenied},
    {"dubious ownership", Code::kPermissionDenied},
    {"returned error: 403", Code::kPermissionDenied},
    {"No space left", Code::kTooLarge},
    {"CONFLICT", Code::kConflict},
    {"rejected]", Code::kConflict},
    {"already exists", Code::kConflict},
    {"would be overwritten", Code::kConflict},
    {"to commit", Code::kConflict},
    {"possible to fast-forward", Code::kConflict},
    {"not fully merged", Code::kConflict},
    {"unmerged", Code::kConflict},
    {"resolve your current index", Code::kConflict},
    {"annot delete branch", Code::kConflict},
    {"annot pull with rebase", Code::kConflict},
    {".lock': File exists", Code::kConflict},
    {"cannot change to", Code::kNotFound},
    {"not a git repository", Code::kNotFound},
    {"does not appear to be a git repository", Code::kNotFound},
    {"does not exist", Code::kNotFound},
    {"not found", Code::kNotFound},
    {"couldn't find remote ref", Code::kNotFound},
    {"bad revision", Code::kNotFound},
    {"invalid reference", Code::kNotFound},
    {"ot a valid object name", Code::kNotFound},
});

[[noreturn]] void throw_failure(const std::string& verb, const api::CommandResult& result) {
  if (result.exit_code == kExitNotFound) {
    throw Error(Code::kUnsupported, "the sandbox has no git; install it, or use an image that has");
  }

  std::string said = concat(result.output, "\n", result.error_output);
  for (std::size_t place = 0; (place = said.find(kLiteral, place)) != std::string::npos;) {
    said.erase(place, kLiteral.size());
  }
  const auto* symptom = std::ranges::find_if(
      kSymptoms, [&said](const auto& one) { return said.find(one.first) != std::string::npos; });

  std::string complaint;
  for (const std::string_view line : split(said, "\r\n")) {
    if (!line.starts_with("hint:")) {
      append_to_tail(complaint, concat(" ", printable(trim(line))), kComplaintSize);
    }
  }
  if (said.find("dubious ownership") != std::string::npos) {
    complaint = " the repository belongs to another user; act as that user";
  }
  if (result.outcome != api::Outcome::kExited) {
    throw Error(Code::kInternal, concat("git ", verb, " ended as ", name_of(result.outcome)));
  }
  throw Error(symptom == kSymptoms.end() ? Code::kInvalidArgument : symptom->second,
              concat("git ", verb, " failed:", complaint));
}

}  // namespace

void require_name(const std::string& text, std::string_view field) {
  validate_path(text, field);
  if (text.find_first_of("-+") == 0 || text.find_first_of(" \t\n~^:?*[\\") != std::string::npos) {
    throw Error(
        Code::kInvalidArgument,
        concat(field, " must be a plain name, without a leading - or +, not ", quote(text)));
  }
}

Invocation& Invocation::option(const char* word, bool wanted) {
  if (wanted) {
    words_.emplace_back(word);
  }
  return *this;
}

Invocation& Invocation::operand(const std::string& text, std::string_view field) {
  validate_path(text, field);
  if (text.starts_with('-')) {
    throw Error(Code::kInvalidArgument,
                concat(field, " cannot begin with \"-\", as ", quote(text), " does"));
  }
  words_.push_back(text);
  return *this;
}

Invocation& Invocation::name(const std::string& text, std::string_view field) {
  require_name(text, field);
  return operand(text, field);
}

Invocation& Invocation::files(const std::vector<std::string>& paths) {
  words_.emplace_back("--");
  for (const std::string& path : paths) {
    validate_path(path, "an entry of \"files\"");

    // Unlike the switch --literal-pathspecs, this does not reach the repository's hooks.
    words_.push_back(concat(kLiteral, path));
  }
  return *this;
}

Invocation& Invocation::variable(const char* name, const std::optional<std::string>& value) {
  if (value) {
    env_[name] = *value;
  }
  return *this;
}

Invocation& Invocation::input(std::string text) {
  input_ = std::move(text);
  return *this;
}

Repository::Repository(api::Workplace workplace, const std::string& path,
                       std::optional<std::string> user)
    : workplace_(std::move(workplace)),
      folder_(Path(workplace_.defaults.workdir) / path),
      user_(std::move(user)) {
  validate_path(path, "\"path\"");

  // Git looks here last, so a commit works without set-up and any configured address still wins.
  workplace_.defaults.env.try_emplace("EMAIL", "sandbox@localhost");
}

Task<api::CommandResult> Repository::attempt(Invocation invocation) const {
  api::Command command{.argv = {"git", "-C", folder_, "-c", "core.quotePath=false", "-c",
                                "protocol.ext.allow=never"},
                       .cwd = "/",
                       .env = std::move(invocation.env_),
                       .user = user_,
                       .input = std::move(invocation.input_)};
  command.argv.insert(command.argv.end(), invocation.words_.begin(), invocation.words_.end());

  // Nobody is there to answer a question, and the words of failures must be the ones known above.
  command.env.insert({{"GIT_TERMINAL_PROMPT", "0"},
                      {"GIT_EDITOR", ":"},
                      {"GIT_OPTIONAL_LOCKS", "0"},
                      {"LANGUAGE", "en"}});
  InSandbox<api::Command> request{.workplace = workplace_, .arguments = std::move(command)};
  api::CommandResult result = co_await call(api::commands::kExec, request);

  // A name has no variable of last resort, and a user without an account has no name.
  if (result.exit_code != 0 && result.error_output.find("auto-detect name") != std::string::npos) {
    request.arguments.env.insert(
        {{"GIT_AUTHOR_NAME", "sandbox"}, {"GIT_COMMITTER_NAME", "sandbox"}});
    result = co_await call(api::commands::kExec, request);
  }
  co_return result;
}

Task<api::CommandResult> Repository::run(Invocation invocation) const {
  const std::string verb = invocation.words_.front();
  api::CommandResult result = co_await attempt(std::move(invocation));
  if (result.exit_code != 0) {
    throw_failure(verb, result);
  }
  co_return result;
}

Task<std::string> Repository::root() const {
  const Invocation invocation{"rev-parse", "--show-toplevel"};
  const api::CommandResult result = co_await run(invocation);
  co_return result.output.substr(0, result.output.rfind('\n'));
}

Task<api::GitStatus> Repository::status() const {
  const Invocation invocation{"status", "--porcelain=v2", "--branch", "--untracked-files=all",
                              "-z"};
  const api::CommandResult result = co_await run(invocation);

  api::GitStatus status = parse_status(whole_records(result, '\0'));
  status.truncated = result.truncated;
  status.root = co_await root();
  co_return status;
}

Task<api::GitBranches> Repository::branches() const {
  const Invocation invocation{"for-each-ref", kBranchFormat, "refs/heads", "refs/remotes"};
  const api::CommandResult result = co_await run(invocation);
  if (result.truncated) {
    throw Error(Code::kTooLarge, "the repository's list of branches is over 1 MiB");
  }
  co_return api::GitBranches{.branches = parse_branches(result.output)};
}

std::string_view whole_records(const api::CommandResult& result, char separator) {
  const std::string_view output = result.output;
  const std::size_t cut = result.truncated ? output.find("\n[... ") : output.size();
  return output.substr(0, output.rfind(separator, cut) + 1);
}

}  // namespace cloche::git
