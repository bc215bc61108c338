// One run of a node: start everything, serve or report, and stop everything.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "cloche/files.h"
#include "cloche/json.h"

namespace cloche::core {

// A node that serves prints its api::Announcement when it is ready.
enum class Mode : std::uint8_t {
  kServe,    // Until a signal. Claimed sandboxes outlive it.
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
};

// Throws if the node cannot start.
void run_node(const Options& options);

}  // namespace cloche::core
