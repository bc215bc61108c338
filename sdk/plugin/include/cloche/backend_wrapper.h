// The base of a backend that adds something to another one.
//
// Its machines stay those of the inner backend, which takes all later calls about them, and adopts
// them after a restart. So a wrapper has only to describe itself and to create.
#pragma once

#include <string>

#include "cloche/api/backend.h"
#include "cloche/plugin.h"

namespace cloche {

class BackendWrapper : public Plugin {
 public:
  static constexpr auto kProvides = interfaces(api::backend::kInterface);
  static constexpr auto kNeeds = interfaces(api::backend::kInterface);

  // Throws unless the inner backend is running. Wrappers start in the order of their names.
  Task<> start() override;

 protected:
  BackendWrapper(const api::Setup& setup, std::string inner);

  // As the inner backend, but without goldens, and so that `auto` prefers the inner one.
  virtual Task<api::BackendInfo> describe(api::Empty nothing);

  // A machine of the inner backend's. An override that then fails must destroy it.
  virtual Task<api::Machine> create(api::MachineOrder order);

  static Task<> destroy(const api::Machine& machine);

 private:
  Task<> remove_volume(api::VolumeFolder volume);

  std::string name_;
  std::string inner_;
};

}  // namespace cloche
