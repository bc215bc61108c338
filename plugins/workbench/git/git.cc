// The `git` plugin: git/1, by running the image's own git in the sandbox.
#include "cloche/api/commands.h"
#include "cloche/files.h"
#include "cloche/plugin.h"
#include "plugins/workbench/git/porcelain.h"
#include "plugins/workbench/git/repository.h"

namespace cloche::git {
namespace {

constexpr const char* kDefaultRemote = "origin";

// As git itself would name it.
std::string folder_for(std::string_view url) {
  for (const std::string_view ending : {"/", ".git", "/"}) {
    url.remove_suffix(url.ends_with(ending) ? ending.size() : 0);
  }
  const std::string_view name = url.substr(url.find_last_of("/:") + 1);
  if (name.empty() || name == "." || name == "..") {
    throw Error(Code::kInvalidArgument, "the URL gives no name for a folder; give \"path\"");
  }
  return std::string(name);
}

Task<api::GitStatus> run_and_report(Repository repository, Invocation invocation) {
  co_await repository.run(std::move(invocation));
  co_return co_await repository.status();
}

Task<api::GitBranches> run_and_list(Repository repository, Invocation invocation) {
  co_await repository.run(std::move(invocation));
  co_return co_await repository.branches();
}

Task<api::GitStatus> clone(InSandbox<api::GitClone> call) {
  const api::GitClone& order = call.arguments;
  Invocation invocation{"clone", "--quiet"};
  if (order.branch) {
    invocation.option("--branch").name(*order.branch, "\"branch\"");
  }
  if (order.depth) {
    invocation.option("--depth").operand(concat(*order.depth), "\"depth\"");
  }
  invocation.option("--").operand(order.url, "\"url\"");

  const std::string path = order.path ? *order.path : folder_for(order.url);
  const Repository clone(call.workplace, path, order.user);
  invocation.operand(Path(call.workplace.defaults.workdir) / path, "\"path\"");

  const Repository workdir(call.workplace, ".", order.user);
  co_await workdir.run(invocation);
  co_return co_await clone.status();
}

Task<api::GitStatus> status(InSandbox<api::GitRepository> call) {
  const Repository repository(call);
  co_return co_await repository.status();
}

Invocation diff_in(const char* format, const api::GitComparison& order) {
  if (order.to && (!order.from || order.staged)) {
    throw Error(Code::kInvalidArgument, R"("to" needs "from", and does not go with "staged")");
  }

  Invocation invocation{"diff",       format,           "--no-ext-diff",   "--no-textconv",
                        "--no-color", "--find-renames", "--src-prefix=a/", "--dst-prefix=b/"};
  invocation.option("-z", format == std::string_view("--numstat")).option("--cached", order.staged);
  if (order.from) {
    invocation.operand(*order.from, "\"from\"");
  }
  if (order.to) {
    invocation.operand(*order.to, "\"to\"");
  }
  return invocation.files(order.files);
}

Task<api::GitDiff> diff(InSandbox<api::GitComparison> call) {
  const Repository repository(call);
  const Invocation counting = diff_in("--numstat", call.arguments);

  // Outside a repository, git would compare any two files.
  co_await repository.root();
  const api::CommandResult counts = co_await repository.run(counting);
  api::CommandResult patch = co_await repository.run(diff_in("--patch", call.arguments));
  co_return api::GitDiff{.files = parse_numstat(whole_records(counts, '\0')),
                         .patch = std::move(patch.output),
                         .truncated = counts.truncated || patch.truncated};
}

Task<api::GitStatus> add(InSandbox<api::GitAdd> call) {
  return run_and_report(Repository(call), Invocation{"add", "--all"}.files(call.arguments.files));
}

Task<api::GitStatus> commit(InSandbox<api::GitCommit> call) {
  const api::GitCommit& order = call.arguments;
  if (trim(order.message).empty()) {
    throw Error(Code::kInvalidArgument, "\"message\" is empty");
  }

  return run_and_report(Repository(call),
                        Invocation{"commit", "--quiet", "--cleanup=whitespace", "--file=-"}
                            .option("--all", order.all)
                            .option("--allow-empty", order.allow_empty)
                            .variable("GIT_AUTHOR_NAME", order.author_name)
                            .variable("GIT_COMMITTER_NAME", order.author_name)
                            .variable("GIT_AUTHOR_EMAIL", order.author_email)
                            .variable("GIT_COMMITTER_EMAIL", order.author_email)
                            .input(order.message));
}

Task<api::GitBranches> list_branches(InSandbox<api::GitRepository> call) {
  const Repository repository(call);
  co_return co_await repository.branches();
}

Task<api::GitBranches> create_branch(InSandbox<api::GitNewBranch> call) {
  return run_and_list(Repository(call),
                      Invocation{"branch", "--"}
                          .name(call.arguments.name, "\"name\"")
                          .operand(call.arguments.from.value_or("HEAD"), "\"from\""));
}

Task<api::GitBranches> delete_branch(InSandbox<api::GitOldBranch> call) {
  return run_and_list(Repository(call), Invocation{"branch", "--delete"}
                                            .option("--force", call.arguments.force)
                                            .option("--")
                                            .name(call.arguments.name, "\"name\""));
}

Task<api::GitStatus> checkout(InSandbox<api::GitCheckout> call) {
  return run_and_report(Repository(call), Invocation{"checkout", "--quiet"}
                                              .option("-b", call.arguments.create)
                                              .operand(call.arguments.ref, "\"ref\"")
                                              .option("--"));
}

Task<api::GitStatus> pull(InSandbox<api::GitPull> call) {
  const api::GitPull& order = call.arguments;
  const auto strategy = order.strategy.value_or(api::GitPullStrategy::kFastForward);

  Invocation invocation{"pull", "--no-edit"};
  invocation.option(strategy == api::GitPullStrategy::kRebase ? "--rebase" : "--no-rebase")
      .option("--ff", strategy == api::GitPullStrategy::kMerge)
      .option("--ff-only", strategy == api::GitPullStrategy::kFastForward)
      .option("--");
  if (order.remote || order.branch) {
    invocation.operand(order.remote.value_or(kDefaultRemote), "\"remote\"");
  }
  if (order.branch) {
    invocation.name(*order.branch, "\"branch\"");
  }
  return run_and_report(Repository(call), std::move(invocation));
}

Task<std::string> current_branch(const Repository& repository) {
  const Invocation invocation{"branch", "--show-current"};
  const api::CommandResult result = co_await repository.run(invocation);
  if (trim(result.output).empty()) {
    throw Error(Code::kConflict, "HEAD is on no branch; give \"branch\", or check one out");
  }
  co_return std::string(trim(result.output));
}

// The branch goes to one of the same name, which becomes its upstream if it has none.
Task<api::GitPushed> push(InSandbox<api::GitPush> call) {
  const api::GitPush& order = call.arguments;
  const Repository repository(call);

  std::string branch = order.branch.value_or("");
  if (!order.branch) {
    branch = co_await current_branch(repository);
  }
  require_name(branch, "\"branch\"");

  Invocation lookup{"config", "--get"};
  lookup.operand(concat("branch.", branch, ".remote"), "\"branch\"");
  const api::CommandResult tracked = co_await repository.attempt(lookup);
  const bool has_upstream = tracked.exit_code == 0;

  Invocation invocation{"push", "--porcelain"};
  invocation.option("--set-upstream", !has_upstream)
      .option("--force-with-lease", order.force)
      .option("--")
      .operand(
          order.remote.value_or(std::string(has_upstream ? trim(tracked.output) : kDefaultRemote)),
          "\"remote\"")
      .operand(concat("refs/heads/", branch, ":refs/heads/", branch), "\"branch\"");
  const api::CommandResult result = co_await repository.run(invocation);

  const std::optional<api::GitPushed> pushed = parse_push(result.output);
  if (!pushed) {
    throw Error(Code::kInternal, concat("git push said only ", quote(result.output)));
  }
  co_return *pushed;
}

class Git : public Plugin {
 public:
  static constexpr auto kProvides = interfaces(api::git::kInterface);
  static constexpr auto kNeeds = interfaces(api::commands::kInterface);

  explicit Git(const api::Setup& /*setup*/) {
    serve(api::git::kClone, clone);
    serve(api::git::kStatus, status);
    serve(api::git::kDiff, diff);
    serve(api::git::kAdd, add);
    serve(api::git::kCommit, commit);
    serve(api::git::kListBranches, list_branches);
    serve(api::git::kCreateBranch, create_branch);
    serve(api::git::kDeleteBranch, delete_branch);
    serve(api::git::kCheckout, checkout);
    serve(api::git::kPull, pull);
    serve(api::git::kPush, push);
  }
};

}  // namespace
}  // namespace cloche::git

CLOCHE_PLUGIN(cloche::git::Git);
