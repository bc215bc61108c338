// Decides which backend a sandbox goes to, and gets a machine from it.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "cloche/api/sandboxes.h"
#include "cloche/call.h"
#include "cloche/wait.h"

namespace cloche::core {

struct Choice {
  api::Shape shape;
  api::BackendInfo backend;
};

class Placement {
 public:
  explicit Placement(api::Defaults defaults) : defaults_(std::move(defaults)) {}

  // Never gives less isolation than was asked for, nor an explicit limit that cannot be enforced.
  Task<Choice> choose(const api::SandboxSpec& spec);

  // A machine that is already waiting, if there is one.
  Task<std::optional<api::Machine>> claim(const api::Shape& shape);
  Task<api::Machine> create(api::MachineOrder order);

  // For a machine that runs no workload.
  [[nodiscard]] api::Shape usual_shape(std::string backend) const;

  // Tells the pool that a template has changed. It never fails.
  Task<> announce_template(std::string name);

  // It never fails.
  Task<> pause_pools(bool paused);

  // The backends that make machines themselves, which leaves out the pool.
  Task<std::vector<std::string>> backends();
  Task<api::BackendInfo> describe(std::string backend);
  Task<std::vector<api::PoolStatus>> pool_statuses();

 private:
  struct Failure {
    Error error;
    Clock::time_point retry_at;
  };

  Task<api::BackendInfo> named(std::string name);
  Task<api::BackendInfo> best(api::Isolation at_least);
  Task<> look_around();

  api::Defaults defaults_;
  std::vector<std::string> backends_;
  std::optional<std::string> pool_;
  std::map<std::string, api::BackendInfo> described_;
  std::map<std::string, Failure> failures_;
};

template <class Reply>
Task<Reply> call_about(const api::Machine& machine, Method<api::MachineHandle, Reply> method) {
  return call(machine.backend, method, {.handle = machine.handle});
}

// It goes on in a stopped task, and only logs a failure.
Task<> destroy(api::Machine machine);

}  // namespace cloche::core
