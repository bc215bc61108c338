// What the container backend can promise with an engine, and how it asks for that.
#pragma once

#include <optional>
#include <string>

#include "cloche/api/backend.h"
#include "cloche/api/doctor.h"
#include "libs/engine/engine.schema.h"

namespace cloche::container {

class Abilities {
 public:
  Abilities(engine::Info engine, std::optional<std::string> runtime)
      : engine_(std::move(engine)), runtime_(std::move(runtime)) {}

  // By the runtime's name. A guest that is told so refuses to start anywhere else.
  [[nodiscard]] bool has_gvisor() const;

  [[nodiscard]] api::BackendInfo describe() const;
  [[nodiscard]] api::Findings examine(const std::string& socket) const;

  // Without its image and its mounts.
  [[nodiscard]] engine::Container container_for(const api::MachineOrder& order) const;

 private:
  [[nodiscard]] bool is_rootless() const;
  [[nodiscard]] std::string runtime() const { return runtime_.value_or(engine_.default_runtime); }

  engine::Info engine_;
  std::optional<std::string> runtime_;
};

}  // namespace cloche::container
