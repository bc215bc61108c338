#include "plugins/transports/e2b/ownership.h"

#include <algorithm>

#include "cloche/files.h"
#include "plugins/transports/e2b/errors.h"

namespace cloche::e2b {
namespace {

constexpr double kChownSeconds = 60;

// Whether that digit of a mode in octal lets one read, write and enter.
bool is_open(const std::string& mode, std::size_t digit) {
  return mode.size() > digit && mode[digit] == '7';
}

}  // namespace

// A file that root replaces keeps its owner.
Task<Making> Owner::plan_file(std::string path) {
  Making making{.user = kRoot};
  if (user_ == kRoot) {
    co_return making;
  }

  const std::optional<api::FileInfo> old = co_await find_file(*box_, path);
  bool is_owned = false;
  if (old) {
    is_owned = co_await owns(old->uid);
  } else {
    making = co_await plan_folder(Path(path).parent_path().native());
  }

  if (!is_owned) {
    making.paths.push_back(std::move(path));
  }
  co_return making;
}

Task<Making> Owner::plan_folder(std::string path) {
  constexpr std::size_t kOwnersDigit = 1;
  constexpr std::size_t kOthersDigit = 3;

  Making making{.user = kRoot};
  if (user_ == kRoot) {
    co_return making;
  }

  std::optional<api::FileInfo> base = co_await find_file(*box_, path);
  while (!base && Path(path).has_relative_path()) {
    making.paths.push_back(path);
    path = Path(path).parent_path().native();
    base = co_await find_file(*box_, path);
  }

  if (base) {
    const bool is_owned = co_await owns(base->uid);
    if (is_open(base->mode, is_owned ? kOwnersDigit : kOthersDigit)) {
      making.user = user_;
    }
  }
  co_return making;
}

Task<> Owner::take(Making making) const {
  if (making.user == user_ || making.paths.empty()) {
    co_return;
  }

  api::Command command{.argv = {"chown", "--", user_ + ":"},
                       .cwd = "/",
                       .user = kRoot,
                       .timeout_seconds = kChownSeconds};
  command.argv.insert(command.argv.end(), making.paths.begin(), making.paths.end());

  const api::CommandResult result = co_await box_->operate(api::commands::kExec, command);
  if (result.exit_code != 0) {
    throw Error(Code::kInternal, concat("cannot give ", quote(making.paths.back()), " to ", user_,
                                        ": ", printable(trim(result.error_output))));
  }
}

Task<bool> Owner::owns(std::int64_t uid) {
  if (!users_) {
    users_ = co_await read_identities(*box_, "/etc/passwd");
  }

  const auto found = std::ranges::find(*users_, user_, &Identity::name);
  co_return found != users_->end() && found->id == uid;
}

Task<std::optional<api::FileInfo>> find_file(const Box& box, std::string path) {
  const api::StatQuery query{.path = std::move(path), .user = kRoot, .follow = true};
  co_return co_await unless<Code::kNotFound>(box.operate(api::files::kStat, query));
}

}  // namespace cloche::e2b
