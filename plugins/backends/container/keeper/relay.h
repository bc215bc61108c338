// Joins a container's stdin and stdout to whichever node has last connected, and keeps the end of
// its stderr. It never blocks: poll for interests(), and then call step().
#pragma once

#include <poll.h>

#include <array>
#include <string>

#include "libs/mux/byte_queue.h"
#include "plugins/backends/container/keeper/engine_call.h"

namespace cloche::container {

class Relay {
 public:
  Relay(Attachment container, Fd listener);

  [[nodiscard]] std::array<pollfd, 3> interests() const;

  // False once the container's streams have ended.
  bool step(std::span<const pollfd, 3> events);

  [[nodiscard]] const std::string& last_errors() const { return errors_; }

 private:
  void sort_output();

  Fd container_;
  Fd listener_;
  Fd node_;
  mux::ByteQueue from_container_;  // Frames, as the engine wraps its two streams.
  mux::ByteQueue to_node_;
  mux::ByteQueue to_container_;
  std::size_t frame_left_ = 0;
  bool frame_is_stdout_ = false;
  std::string errors_;
};

}  // namespace cloche::container
