// A `cloche mcp` under measurement, with its private node, and the least that a client must do.
#pragma once

#include <string>

#include "cloche/json.h"
#include "cloche/process.h"

namespace cloche::bench {

class McpServer {
 public:
  explicit McpServer(const std::string& backend);
  McpServer(const McpServer&) = delete;
  McpServer& operator=(const McpServer&) = delete;
  ~McpServer();

  // Returns the reply's line. `arguments` is a JSON object.
  [[nodiscard]] std::string call(std::string_view tool, std::string_view arguments) const;

 private:
  Fd config_;
  Pipe requests_ = make_pipe();
  Pipe replies_ = make_pipe();
  Process process_;
};

}  // namespace cloche::bench
