// One run of a node: start everything, serve or report, and stop everything.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "cloche/files.h"
#include "cloche/json.h"
#include "cloche/task.h"
#include "core/host/router.h"
#include "core/loader/config_file.h"

namespace cloche::core {

// A node that serves prints its api::Announcement when it is ready.
enum class Mode : std::uint8_t {
  kServe,    // Until SIGTERM or SIGINT; SIGHUP reloads. Claimed sandboxes outlive it.
  kPrivate,  // For the one client at the other end of stdin. Its sandboxes and files end with it.
  kPlugins,  // Prints api::NodeInfo, and ends like a private node.
  kDoctor,   // Prints api::Findings, and ends like a private node.
};

struct Options {
  Mode mode = Mode::kServe;
  std::optional<Path> config_file;
  Path data_dir;
  std::map<std::string, RawJson> overrides;  // Settings by plugin instance.
  std::optional<std::string> admin_token;

  // With one, the node runs it once it is ready, prints nothing, and ends.
  std::function<Task<>(const Router&)> errand;
};

// From DATA_DIR OVERRIDES_JSON [CONFIG_FILE], and the environment.
Options read_options(Mode mode, std::span<char*> arguments);

// Throws if the node cannot start. Returns what went wrong as its plugins stopped, which is logged
// too.
std::vector<std::string> run_node(const Options& options, NodeConfig config);

}  // namespace cloche::core
