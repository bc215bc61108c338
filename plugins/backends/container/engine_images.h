// Cloche's images as the engine has them: one layer, with the guest daemon added. So the engine
// pulls nothing, and needs none of the node's files.
#pragma once

#include <string>

#include "cloche/api/images.h"
#include "cloche/api/plugin.h"
#include "cloche/concurrency.h"
#include "libs/engine/engine.h"
#include "libs/jail/chores.h"

namespace cloche::container {

class EngineImages {
 public:
  EngineImages(engine::Engine engine, const api::Setup& setup, TaskGroup& tasks);

  // Returns the engine's name for the image, once the engine has it.
  Task<std::string> provide(api::Image image);

 private:
  Task<> prepare_injection();
  [[nodiscard]] Task<bool> engine_has(std::string name) const;
  Task<> import_image(api::Image image, std::string name);
  Task<> write_archive(api::Image image, Fd& sink);

  engine::Engine engine_;
  Path daemon_;
  Path injections_;
  std::string injection_;  // A digest of what is added, and the name of its entry in the cache.
  jail::Chores chores_;
  SharedWork work_;
};

}  // namespace cloche::container
