// Runs git in one folder of a sandbox, and turns its failures into typed errors.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cloche/api/git.h"
#include "cloche/task.h"

namespace cloche::git {

// One run of git. Text from a caller goes in only through the functions that check it.
class Invocation {
 public:
  Invocation(std::initializer_list<const char*> words) : words_(words.begin(), words.end()) {}

  Invocation& option(const char* word, bool wanted = true);

  // A URL or a revision. It is refused if it could be taken for an option.
  Invocation& operand(const std::string& text, std::string_view field);

  // The name of a branch or a remote, which cannot be a refspec either.
  Invocation& name(const std::string& text, std::string_view field);

  // Ends the options, and adds paths.
  Invocation& files(const std::vector<std::string>& paths);

  Invocation& variable(const char* name, const std::optional<std::string>& value);
  Invocation& input(std::string text);

 private:
  friend class Repository;

  std::vector<std::string> words_;
  std::map<std::string, std::string> env_;
  std::optional<std::string> input_;
};

void require_name(const std::string& text, std::string_view field);

class Repository {
 public:
  Repository(api::Workplace workplace, const std::string& path, std::optional<std::string> user);

  template <class Arguments>
  explicit Repository(const InSandbox<Arguments>& call)
      : Repository(call.workplace, call.arguments.path, call.arguments.user) {}

  // Returns for any exit code, where run() throws unless it is 0.
  [[nodiscard]] Task<api::CommandResult> attempt(Invocation invocation) const;
  [[nodiscard]] Task<api::CommandResult> run(Invocation invocation) const;

  [[nodiscard]] Task<std::string> root() const;
  [[nodiscard]] Task<api::GitStatus> status() const;
  [[nodiscard]] Task<api::GitBranches> branches() const;

 private:
  api::Workplace workplace_;
  std::string folder_;
  std::optional<std::string> user_;
};

// The output up to the last `separator` before any cut.
std::string_view whole_records(const api::CommandResult& result, char separator);

}  // namespace cloche::git
