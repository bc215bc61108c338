// Works out which plugin instances a node has, and in what order they start. It starts none.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "cloche/abi/plugin.h"
#include "cloche/api/node.h"
#include "core/loader/config_file.h"

namespace cloche::core {

struct Candidate {
  // The state is kRunning for one that may still start.
  api::PluginStatus status;
  const cloche_plugin* plugin = nullptr;
  std::vector<std::string> needs;
  RawJson settings;

  // The operator asked for this file by name, so it may not be passed over for a missing need.
  bool demanded = false;

  void reject(api::PluginState state, std::string reason) {
    status.state = state;
    status.reason = std::move(reason);
  }
};

// Every shared object in `plugin_dir` and every library in the config, each after the providers of
// what it needs. `overrides` holds settings from the command line, by instance.
std::vector<Candidate> discover(const Path& plugin_dir, const NodeConfig& config,
                                const std::map<std::string, RawJson>& overrides);

}  // namespace cloche::core
