// A node that this process starts, for its own use.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "cloche/client.h"
#include "cloche/files.h"
#include "cloche/process.h"

namespace cloche {

struct NodeCommand {
  Path support_dir;  // Where cloched is.
  std::string mode;  // As in core/main.cc.
  std::optional<Path> config_file;
  std::map<std::string, RawJson> overrides;  // Settings by plugin instance.

  // With one, the node is contracts/main.cc, and the mode does not count.
  std::optional<Path> plugin_on_trial;

  template <class Value>
  void set(const std::string& plugin, const std::string& key, const Value& value) {
    auto settings = decode<std::map<std::string, RawJson>>(overrides[plugin].text);
    settings[key].text = encode(value);
    overrides[plugin].text = encode(settings);
  }

  [[nodiscard]] std::vector<std::string> argv(const Path& data_dir) const;
};

// It has a data folder of its own, and unless `overrides` says where, it listens on a socket there.
// The destructor returns when the node has gone. If we are killed, a private node ends by itself,
// and if it is killed too, the next LocalNode clears the folder away.
class LocalNode {
 public:
  // Waits until it is ready. If it cannot start, it has said why on stderr.
  explicit LocalNode(NodeCommand command);
  LocalNode(const LocalNode&) = delete;
  LocalNode& operator=(const LocalNode&) = delete;
  ~LocalNode();

  // The JSON that it printed.
  [[nodiscard]] const std::string& report() const { return report_; }
  [[nodiscard]] NodeAddress address() const;
  [[nodiscard]] pid_t pid() const { return process_->pid(); }

  // Returns its exit status, or 128+N for signal N.
  int stop();

 private:
  Path folder_;
  Fd claim_;
  std::string token_;
  Fd lifeline_;
  std::optional<Process> process_;
  std::string report_;
  std::optional<int> status_;
};

}  // namespace cloche
