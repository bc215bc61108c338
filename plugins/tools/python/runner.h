// A fresh sandbox with Python started in it, which waits for one script. See
// guest/cloche_script.py.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "cloche/tools/output.h"
#include "plugins/tools/python/environments.h"

namespace cloche::python {

// `complaint` is the end of an interpreter's stderr, of at most that many bytes.
inline constexpr std::size_t kComplaintBytes = 1000;
Error start_failure(std::int64_t exit_code, std::string_view complaint);

// What makes two runners interchangeable.
struct Launch {
  [[nodiscard]] std::string key() const;

  api::ToolSandboxOrder order;
  std::string python;
  std::vector<std::string> versions;  // Of the image and the layers.
};

enum class Action : char { kRun = 'r', kCheck = 'c' };

class Runner {
 public:
  // It lives in `tasks` until it is dismissed, and then deletes its sandbox.
  static std::shared_ptr<Runner> start(Launch launch, const Environments& environments,
                                       TaskGroup& tasks);
  void dismiss() const { tasks_->cancel(life_); }

  [[nodiscard]] bool is_ready() const { return ready_; }
  [[nodiscard]] bool has_ended() const { return ended_; }

  // Throws if it could not start. The rest are for afterwards.
  Task<> until_ready();

  [[nodiscard]] const tools::Box& box() const { return box_.value(); }
  Task<api::CommandResult> run(Action action, std::string script, double timeout_seconds,
                               tools::Output& output);

 private:
  static Task<> live(std::shared_ptr<Runner> self, Launch launch, const Environments& environments);
  Task<> set_up_and_serve(const Launch& launch, const Environments& environments);
  [[nodiscard]] Task<> clear_away() const;
  Task<> await_greeting();
  Task<> feed(std::string request);
  Task<> until_ended();
  Task<> kill_after(double timeout_seconds);
  Task<> fail_when_killed();

  TaskGroup* tasks_ = nullptr;
  TaskGroup::Id life_ = 0;
  std::optional<tools::Box> box_;
  Fd input_;
  Fd output_;
  Fd errors_;

  bool ready_ = false;
  bool killed_ = false;
  bool ended_ = false;
  api::CommandResult result_;
  std::optional<Error> failure_;
  Signal changed_;
};

}  // namespace cloche::python
