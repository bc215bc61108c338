// JSON-RPC messages, and the revisions of MCP that they may be in.
#pragma once

#include <array>
#include <functional>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>

#include "cloche/api/toolbox.h"
#include "cloche/task.h"
#include "plugins/transports/mcp/protocol.schema.h"

namespace cloche::mcp {

// Newest first. In the first, each request says its revision, and the others have a handshake.
inline constexpr std::array<std::string_view, 5> kRevisions{
    "2026-07-28", "2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"};

bool has_handshake(std::string_view revision);

enum class RpcCode : std::int16_t {
  kParseError = -32700,
  kInvalidRequest = -32600,
  kMethodNotFound = -32601,
  kInvalidParams = -32602,
  kInternalError = -32603,
  kHeaderMismatch = -32020,
  kUnsupportedVersion = -32022,
};

class RpcError : public std::runtime_error {
 public:
  RpcError(RpcCode code, const std::string& message) : std::runtime_error(message), code_(code) {}

  static RpcError unsupported_version(const std::string& requested);

  [[nodiscard]] RpcCode code() const { return code_; }
  [[nodiscard]] std::string response(const std::optional<RawJson>& id) const;

 private:
  RpcCode code_;
  std::optional<RawJson> data_;
};

// A model's text may be cut inside an emoji. The parser would refuse the whole message, and the
// client would wait for ever for an answer with its id.
void replace_lone_surrogates(std::string& json);

struct Request {
  // Fills in as much as it can before it throws RpcError. A response leaves `method` empty.
  void parse(std::string_view text);

  std::optional<RawJson> id;  // A notification has none.
  std::string method;
  wire::Params params;
};

// The other end, as a transport presents it.
struct Peer {
  api::ToolClient client;

  // Whose ids its cancellations name. Without one, it cannot cancel by message.
  std::optional<std::string> scope;

  // For requests that do not say theirs. A handshake sets it.
  std::optional<std::string> revision;

  // Sends a notification.
  std::function<Task<>(std::string)> notify;

  // The transport's own checks of a request, if it has any. It throws RpcError.
  std::function<Task<>(const Request&)> vet;
};

}  // namespace cloche::mcp
