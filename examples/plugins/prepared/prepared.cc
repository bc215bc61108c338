// A backend that wraps another, and runs the operator's command in each new machine before anyone
// gets it.
#include "cloche/api/commands.h"
#include "cloche/backend_wrapper.h"
#include "config.schema.h"

namespace {

using namespace cloche;

class Prepared : public BackendWrapper {
 public:
  using Config = schema::Config;

  Prepared(const api::Setup& setup, const Config& config)
      : BackendWrapper(setup, config.wraps),
        command_{.command = config.command, .timeout_seconds = config.timeout_seconds} {}

 protected:
  Task<api::Machine> create(api::MachineOrder order) override {
    api::Machine machine = co_await BackendWrapper::create(order);

    // A fork, a branch and a wake bring along what was prepared.
    if (!order.shape.snapshot) {
      co_await or_undo(run_command(machine), destroy(machine));
    }
    co_return machine;
  }

 private:
  Task<> run_command(api::Machine machine) {
    const InSandbox<api::Command> job{
        .workplace = {.channel = machine.channel, .defaults = machine.image_config},
        .arguments = command_};
    const api::CommandResult result = co_await call(api::commands::kExec, job);
    if (result.exit_code != 0) {
      throw Error(Code::kImageUnavailable,
                  concat("preparing the sandbox ended with code ", result.exit_code, ": ",
                         quote(result.error_output)));
    }
  }

  api::Command command_;
};

}  // namespace

CLOCHE_PLUGIN(Prepared);
