// A sandbox in which uv works. It has a network, and so gets none of the caller's: no script, no
// shared file, no variable and no secret.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "cloche/tools/box.h"
#include "cloche/tools/tool_plugin.h"
#include "plugins/tools/python/config.schema.h"

namespace cloche::python {

class Builder {
 public:
  struct Order {
    api::SandboxSpec spec;  // From spec_for().
    std::vector<api::Mount> mounts;
  };

  using Work = std::function<Task<>(const Builder&)>;

  static api::SandboxSpec spec_for(const api::ToolContext& context, const Config& config);

  // Makes one, has `work` use it, and deletes it.
  static Task<> employ(tools::Run& run, const Config& config, Order order, Work work);

  [[nodiscard]] const tools::Box& box() const { return box_; }

  // A program's stdout. Nothing if it fails.
  [[nodiscard]] Task<std::optional<std::string>> ask(std::vector<std::string> argv) const;

  // If it fails, this throws "cannot <purpose>: ...", with the remedy.
  [[nodiscard]] Task<> uv(std::vector<std::string> arguments, std::string purpose) const;

  [[nodiscard]] std::string uv_program() const;

 private:
  Builder(tools::Run& run, const Config& config, tools::Box box)
      : run_(&run), config_(&config), box_(std::move(box)) {}

  [[nodiscard]] Task<> equip_and(const Work& work) const;
  [[nodiscard]] api::Command command_for(std::vector<std::string> argv) const;
  [[nodiscard]] std::string remedy_for(const api::CommandResult& result) const;

  tools::Run* run_;
  const Config* config_;
  tools::Box box_;
};

}  // namespace cloche::python
