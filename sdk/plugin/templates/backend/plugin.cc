// A backend that wraps another. Choose it with `--backend @NAME@`.
#include "cloche/backend_wrapper.h"
#include "config.schema.h"

namespace {

using namespace cloche;

class Backend : public BackendWrapper {
 public:
  using Config = schema::Config;

  Backend(const api::Setup& setup, const Config& config) : BackendWrapper(setup, config.wraps) {}

 protected:
  Task<api::Machine> create(api::MachineOrder order) override {
    api::Machine machine = co_await BackendWrapper::create(order);
    machine.image_config.env["MADE_BY"] = "@NAME@";
    co_return machine;
  }
};

}  // namespace

CLOCHE_PLUGIN(Backend);
