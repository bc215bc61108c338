// The ways in which bytes flow through a client.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "cloche/client/options.h"
#include "cloche/fd.h"

namespace cloche {

using Sink = std::function<void(std::string_view)>;

// Gives the next piece, which stays valid until the one after. Empty at the end.
using Source = std::function<std::string_view()>;

// Each deals with a whole body.
using Producer = std::function<void(const Sink&)>;
using Consumer = std::function<void(const Source&)>;

// Whether a producer gives the same again when it is called twice, so that a call can be retried.
enum class Replay : std::uint8_t { kImpossible, kPossible };

struct CommandStreams {
  int input = -1;  // Read to its end as the command's stdin. With -1 that is empty.
  Sink on_output;
  Sink on_error_output;
};

enum class Protocol : std::uint8_t { kTcp, kWebSocket };

// A connection that no longer speaks HTTP.
struct Upgraded {
  Fd socket;          // It does not block.
  std::string early;  // What has been read from it already.
};

// A blocking stream to a port or a language server. One thread may read while another writes. A
// timeout holds for each read and each write.
class Stream {
 public:
  Stream(Upgraded connection, ClientOptions options)
      : connection_(std::move(connection)), options_(std::move(options)) {}

  // What has come, or empty at the end.
  std::string read();
  void write(std::string_view bytes);

  // Ends our direction. The other goes on.
  void close_write();

 private:
  Upgraded connection_;
  ClientOptions options_;
};

// Gives `sink` all that `fd` holds.
void pour(int fd, const Sink& sink);

// Passes on the output that an ExecEvent or a ProcessEvent holds.
void deliver_output(const std::optional<std::string>& base64, const Sink& sink);

}  // namespace cloche
