#include "plugins/workbench/git/porcelain.h"

namespace cloche::git {
namespace {

using api::GitChange;

// Takes what precedes the next `separator`, or all that is left.
std::string_view take(std::string_view& text, char separator) {
  const std::string_view field = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(field.size() + 1, text.size()));
  return field;
}

bool take_prefix(std::string_view& text, std::string_view prefix) {
  const bool there = text.starts_with(prefix);
  text.remove_prefix(there ? prefix.size() : 0);
  return there;
}

GitChange change_of(char letter) {
  switch (letter) {
    case '.':
      return GitChange::kUnchanged;
    case 'A':
      return GitChange::kAdded;
    case 'D':
      return GitChange::kDeleted;
    case 'R':
      return GitChange::kRenamed;
    case 'C':
      return GitChange::kCopied;
    case 'T':
      return GitChange::kTypeChanged;
    default:
      return GitChange::kModified;
  }
}

void read_header(std::string_view header, api::GitStatus& status) {
  const std::string_view name = take(header, ' ');
  if (name == "branch.oid" && header != "(initial)") {
    status.commit = header;
  } else if (name == "branch.head" && header != "(detached)") {
    status.branch = header;
  } else if (name == "branch.upstream") {
    status.upstream = header;
  } else if (name == "branch.ab" && take_prefix(header, "+")) {
    status.ahead = parse_integer(take(header, ' ')).value_or(0);
    take_prefix(header, "-");
    status.behind = parse_integer(header).value_or(0);
  }
}

// `fields` is how many stand between the two letters and the path.
api::GitFile read_entry(std::string_view entry, int fields) {
  const std::string letters = concat(take(entry, ' '), "..");
  for (int count = 0; count < fields; ++count) {
    take(entry, ' ');
  }
  return {.path = std::string(entry),
          .staged = change_of(letters[0]),
          .unstaged = change_of(letters[1])};
}

}  // namespace

api::GitStatus parse_status(std::string_view output) {
  api::GitStatus status;
  while (!output.empty()) {
    std::string_view record = take(output, '\0');
    const std::string_view kind = take(record, ' ');

    if (kind == "#") {
      read_header(record, status);
    } else if (kind == "1") {
      status.files.push_back(read_entry(record, 6));
    } else if (kind == "2") {
      status.files.emplace_back(read_entry(record, 7)).old_path = take(output, '\0');
    } else if (kind == "u") {
      api::GitFile& file = status.files.emplace_back(read_entry(record, 8));
      file.staged = file.unstaged = GitChange::kConflicted;
    } else if (kind == "?") {
      status.files.push_back({.path = std::string(record), .unstaged = GitChange::kUntracked});
    }
  }
  status.clean = status.files.empty();
  return status;
}

std::vector<api::GitFileDiff> parse_numstat(std::string_view output) {
  std::vector<api::GitFileDiff> files;
  while (!output.empty()) {
    std::string_view record = take(output, '\0');
    const std::optional<std::int64_t> additions = parse_integer(take(record, '\t'));
    const std::optional<std::int64_t> deletions = parse_integer(take(record, '\t'));

    api::GitFileDiff file{.path = std::string(record),
                          .additions = additions.value_or(0),
                          .deletions = deletions.value_or(0),
                          .binary = !additions};
    if (record.empty()) {
      file.old_path = take(output, '\0');
      file.path = take(output, '\0');
    }

    // A file in conflict comes twice, and the second has the counts.
    if (!files.empty() && files.back().path == file.path) {
      files.pop_back();
    }
    if (!file.path.empty()) {
      files.push_back(std::move(file));
    }
  }
  return files;
}

std::vector<api::GitBranch> parse_branches(std::string_view output) {
  std::vector<api::GitBranch> branches;
  for (std::string_view line : split(output, "\n")) {
    api::GitBranch branch{.commit = std::string(take(line, ' '))};
    branch.remote = take_prefix(line, "refs/remotes/");
    const bool known = branch.remote || take_prefix(line, "refs/heads/");
    branch.name = take(line, ' ');
    branch.current = take(line, ' ') == "current";

    if (known && take(line, ' ') == "branch") {
      branch.upstream = line.empty() ? std::nullopt : std::optional<std::string>(line);
      branches.push_back(std::move(branch));
    }
  }
  return branches;
}

std::optional<api::GitPushed> parse_push(std::string_view output) {
  constexpr std::string_view kFlags = "* +=";  // In the order of api::GitPushResult.
  for (std::string_view line : split(output, "\n")) {
    const std::string_view flag = take(line, '\t');
    if (flag.size() == 1 && kFlags.find(flag) != std::string_view::npos) {
      take(line, ':');
      return api::GitPushed{.ref = std::string(take(line, '\t')),
                            .result = static_cast<api::GitPushResult>(kFlags.find(flag))};
    }
  }
  return std::nullopt;
}

}  // namespace cloche::git
