// Reads the formats that git keeps stable for programs. What cannot be read is passed over, since
// it comes from the sandbox.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "cloche/api/git.h"

namespace cloche::git {

// Of `status --porcelain=v2 --branch -z`. It leaves `root` and `truncated` alone.
api::GitStatus parse_status(std::string_view output);

// Of `diff --numstat -z`.
std::vector<api::GitFileDiff> parse_numstat(std::string_view output);

// Of `for-each-ref` with this format.
inline constexpr const char* kBranchFormat =
    "--format=%(objectname) %(refname) %(if)%(HEAD)%(then)current%(else)other%(end) "
    "%(if)%(symref)%(then)alias%(else)branch%(end) %(upstream:short)";
std::vector<api::GitBranch> parse_branches(std::string_view output);

// Of `push --porcelain`, for one ref.
std::optional<api::GitPushed> parse_push(std::string_view output);

}  // namespace cloche::git
