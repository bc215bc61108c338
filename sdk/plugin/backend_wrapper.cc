#include "cloche/backend_wrapper.h"

#include <algorithm>

#include "cloche/api/pool.h"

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

// Only one that has started before will do, so that wrappers cannot form a circle.
Task<> BackendWrapper::start() {
  std::vector<std::string> earlier = co_await providers_of(api::backend::kInterface);
  const std::vector<std::string> pools = co_await providers_of(api::pool::kInterface);
  std::erase_if(earlier, [&](const std::string& backend) {
    return backend == name_ || std::ranges::count(pools, backend) > 0;
  });

  if (std::ranges::count(earlier, inner_) == 0) {
    throw Error(Code::kInvalidArgument,
                concat("no backend ", quote(inner_), " has started before it, to be wrapped; ",
                       suggest(inner_, earlier)));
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
