#include "cloche/backend_wrapper.h"

#include <algorithm>

#include "cloche/api/node.h"

namespace cloche {
namespace {

Task<> adopt_nothing(api::MachineHandles /*none*/) {
  co_return;
}

}  // namespace

BackendWrapper::BackendWrapper(const api::Setup& setup, std::string inner)
    : name_(setup.instance), inner_(std::move(inner)) {
  serve(api::backend::kDescribe, &BackendWrapper::describe);
  serve(api::backend::kCreate, &BackendWrapper::create);
  serve(api::backend::kAdopt, adopt_nothing);
  serve(api::backend::kRemoveVolume, &BackendWrapper::remove_volume);
}

// It asks for all plugins, since another wrapper may start after this one.
Task<> BackendWrapper::start() {
  const api::NodeInfo node = co_await call(api::node::kInfo, kNothing);
  std::vector<std::string> others;
  for (const api::PluginStatus& plugin : node.plugins) {
    if (plugin.name != name_ && plugin.state == api::PluginState::kRunning &&
        std::ranges::count(plugin.provides, api::backend::kInterface) > 0) {
      others.push_back(plugin.name);
    }
  }

  if (std::ranges::count(others, inner_) == 0) {
    throw Error(Code::kInvalidArgument, concat("there is no backend ", quote(inner_), " to wrap; ",
                                               suggest(inner_, others)));
  }
}

Task<api::BackendInfo> BackendWrapper::describe(api::Empty nothing) {
  api::BackendInfo info = co_await call(inner_, api::backend::kDescribe, nothing);
  info.name = name_;
  info.capabilities.golden_snapshots = false;
  --info.preference;
  co_return info;
}

Task<api::Machine> BackendWrapper::create(api::MachineOrder order) {
  order.shape.backend = inner_;
  return call(inner_, api::backend::kCreate, order);
}

Task<> BackendWrapper::destroy(const api::Machine& machine) {
  return discard(call(machine.backend, api::backend::kDestroy, {.handle = machine.handle}));
}

Task<> BackendWrapper::remove_volume(api::VolumeFolder volume) {
  return discard(call(inner_, api::backend::kRemoveVolume, volume));
}

}  // namespace cloche
