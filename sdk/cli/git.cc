// `cloche git`.
#include "sdk/cli/commands.h"
#include "sdk/cli/values.h"

namespace cloche::cli {
namespace {

constexpr std::size_t kShortCommit = 12;

std::string renaming(const std::optional<std::string>& old_path, const std::string& path) {
  return old_path ? concat(*old_path, " -> ", path) : path;
}

void show(const api::GitStatus& status) {
  print_line(printable(
      concat(status.root, ": ", status.branch ? "on " + *status.branch : "detached",
             status.commit ? " at " + status.commit->substr(0, kShortCommit) : ", with no commit",
             status.upstream ? concat(", ", status.ahead, " ahead of and ", status.behind,
                                      " behind ", *status.upstream)
                             : "",
             status.clean ? ", clean" : "")));

  Table rows{{"STAGED", "UNSTAGED", "PATH"}};
  for (const api::GitFile& file : status.files) {
    rows.push_back({concat(name_of(file.staged)), concat(name_of(file.unstaged)),
                    renaming(file.old_path, file.path)});
  }
  if (!status.files.empty()) {
    print_table(rows);
  }
  if (status.truncated) {
    complain("there are more files than this");
  }
}

void show(const api::GitDiff& diff) {
  print_text(diff.patch);
  if (diff.patch.find("\uFFFD") != std::string::npos) {
    complain(
        "bytes that are not UTF-8 show as U+FFFD; for an exact patch, run git with `cloche exec`");
  }
  if (diff.truncated) {
    complain("the patch is cut short; name fewer files");
  }
}

void show(const api::GitBranches& list) {
  Table rows{{"", "BRANCH", "COMMIT", "UPSTREAM"}};
  for (const api::GitBranch& branch : list.branches) {
    rows.push_back({branch.current ? "*" : "", branch.name, branch.commit.substr(0, kShortCommit),
                    branch.upstream.value_or("")});
  }
  print_table(rows);
}

void show(const api::GitPushed& pushed) {
  print_line(printable(concat(pushed.ref, ": ", name_of(pushed.result))));
}

template <const auto& kRoute>
struct GitQuery : Query<kRoute> {
  void declare_repository(Syntax& syntax) {
    this->begin(syntax);
    syntax.option("-C,--path", &this->arguments.path, "DIR", "The repository, or a folder in it");
  }

  [[nodiscard]] int run() const {
    this->ask([](const auto& reply) { show(reply); });
    return 0;
  }
};

struct Status : GitQuery<routes::kGitStatus> {
  void declare(Syntax& syntax) { declare_repository(syntax); }
};

struct Clone : GitQuery<routes::kGitClone> {
  void declare(Syntax& syntax) {
    begin(syntax);
    syntax.argument("URL", &arguments.url, "The repository, as the sandbox reaches it");
    syntax.optional_argument("PATH", &arguments.path, "Where the clone goes");
    syntax.option("-b,--branch", &arguments.branch, "NAME", "The branch to check out");
    syntax.option("--depth", &arguments.depth, "COUNT", "Only this many commits");
  }
};

struct Diff : GitQuery<routes::kGitDiff> {
  void declare(Syntax& syntax) {
    declare_repository(syntax);
    syntax.optional_argument("FILE", &arguments.files, "Only these files and folders");
    syntax.flag("--staged,--cached", arguments.staged, "The index, and not the working tree");
    syntax.option("--from", &arguments.from, "REVISION", "Compare with this");
    syntax.option("--to", &arguments.to, "REVISION", "Compare --from with this");
  }
};

struct Add : GitQuery<routes::kGitAdd> {
  void declare(Syntax& syntax) {
    declare_repository(syntax);
    syntax.optional_argument("FILE", &arguments.files, "Files and folders; by default, all");
  }
};

struct Commit : GitQuery<routes::kGitCommit> {
  void declare(Syntax& syntax) {
    declare_repository(syntax);
    syntax.option("-m,--message", &arguments.message, "TEXT", "The message");
    syntax.flag("-a,--all", arguments.all, "Include unstaged changes to tracked files");
    syntax.flag("--allow-empty", arguments.allow_empty, "Even if nothing has changed");
    syntax.option("--author-name", &arguments.author_name, "NAME", "The author's name");
    syntax.option("--author-email", &arguments.author_email, "EMAIL", "The author's address");
  }
};

struct Branch : GitQuery<routes::kGitBranches> {
  void declare(Syntax& syntax) {
    declare_repository(syntax);
    syntax.optional_argument("NAME", &name, "The branch to make or delete");
    syntax.optional_argument("FROM", &from, "Where it starts; HEAD by default");
    syntax.flag("-d,--delete", deletes, "Delete it, if it is merged");
    syntax.flag("-D,--force-delete", forces, "Delete it, merged or not");
  }

  int run() {
    if ((deletes || forces) && (!name || from)) {
      throw Error(Code::kInvalidArgument, "give the name of one branch to delete");
    }
    if (!name) {
      return GitQuery::run();
    }

    const auto& [path, user] = arguments;
    if (deletes || forces) {
      return GitQuery<routes::kGitDeleteBranch>{{id, json, {path, user, *name, forces}}}.run();
    }
    return GitQuery<routes::kGitCreateBranch>{{id, json, {path, user, *name, from}}}.run();
  }

  std::optional<std::string> name;
  std::optional<std::string> from;
  bool deletes = false;
  bool forces = false;
};

struct Checkout : GitQuery<routes::kGitCheckout> {
  void declare(Syntax& syntax) {
    declare_repository(syntax);
    syntax.argument("REF", &arguments.ref, "A branch, a tag or a commit");
    syntax.flag("-b,--create", arguments.create, "Make a branch of that name first");
  }
};

template <class Arguments>
void declare_remote(Syntax& syntax, Arguments& arguments) {
  syntax.optional_argument("REMOTE", &arguments.remote, "Its name or URL");
  syntax.optional_argument("BRANCH", &arguments.branch, "The branch");
}

struct Pull : GitQuery<routes::kGitPull> {
  void declare(Syntax& syntax) {
    declare_repository(syntax);
    declare_remote(syntax, arguments);
    syntax.option("--strategy", &strategy, "NAME", "fast_forward (the default), merge or rebase");
  }

  int run() {
    arguments.strategy = if_given(strategy, parse_choice<api::GitPullStrategy>, "--strategy");
    return GitQuery::run();
  }

  std::optional<std::string> strategy;
};

struct Push : GitQuery<routes::kGitPush> {
  void declare(Syntax& syntax) {
    declare_repository(syntax);
    declare_remote(syntax, arguments);
    syntax.flag("-f,--force", arguments.force, "Overwrite the branch, if it is as last fetched");
  }
};

}  // namespace

void add_git_commands(Syntax& root) {
  Syntax git = root.group("git", "Work with a repository in a sandbox");
  git.add<Clone>("clone", "Clone a repository");
  git.add<Status>("status", "Show the branch and what has changed");
  git.add<Diff>("diff", "Print changes as a patch");
  git.add<Add>("add", "Stage changes");
  git.add<Commit>("commit", "Commit what is staged");
  git.add<Branch>("branch", "List, make or delete branches");
  git.add<Checkout>("checkout", "Switch to a branch, a tag or a commit");
  git.add<Pull>("pull", "Fetch from a remote, and catch up");
  git.add<Push>("push", "Send a branch to a remote");
}

}  // namespace cloche::cli
