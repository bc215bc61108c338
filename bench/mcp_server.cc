#include "bench/mcp_server.h"

#include <unistd.h>

#include <array>

#include "cloche/error.h"
#include "cloche/files.h"

namespace cloche::bench {
namespace {

constexpr std::string_view kMeta = R"({"io.modelcontextprotocol/protocolVersion": "2026-07-28", )"
                                   R"("io.modelcontextprotocol/clientCapabilities": {}})";

std::vector<std::string> command_for(const std::string& backend, const Fd& config) {
  return {
      "env", "--unset=CLOCHE_URL",   this_program().parent_path() / "../../bin/cloche",
      "mcp", "--backend=" + backend, concat("--config=/proc/", ::getpid(), "/fd/", config.get())};
}

}  // namespace

McpServer::McpServer(const std::string& backend)
    : config_(make_memory_file("config", "{}")),
      process_({.argv = command_for(backend, config_),
                .fds = {requests_.reader.get(), replies_.writer.get(), STDERR_FILENO}}) {
  requests_.reader.close();
  replies_.writer.close();
}

// At the end of its input it deletes its sandboxes, as it does if we are killed.
McpServer::~McpServer() {
  requests_.writer.close();
  process_.wait();
}

std::string McpServer::call(std::string_view tool, std::string_view arguments) const {
  write_blocking(
      requests_.writer.get(),
      concat(R"({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": ")", tool,
             R"(", "arguments": )", arguments, R"(, "_meta": )", kMeta, "}}\n"));

  std::string reply;
  std::array<char, 4096> buffer{};
  while (!reply.ends_with('\n')) {
    const std::size_t size = read_blocking(replies_.reader.get(), buffer);
    if (size == 0) {
      throw Error(Code::kInternal, "`cloche mcp` ended; the lines above say why");
    }
    reply.append(buffer.data(), size);
  }
  return reply;
}

}  // namespace cloche::bench
