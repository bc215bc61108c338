// Responses of one JSON object a line.
#pragma once

#include "cloche/client/streams.h"
#include "cloche/text.h"

namespace cloche {

// Leaves out heartbeats.
inline Consumer by_lines(const Sink& take) {
  return [&take](const Source& source) {
    std::string pending;
    for (std::string_view piece; !(piece = source()).empty();) {
      pending += piece;
      const std::size_t whole = pending.rfind('\n') + 1;
      for (const std::string_view line : split(std::string_view(pending).substr(0, whole), "\n")) {
        if (line != "{}") {
          take(line);
        }
      }
      pending.erase(0, whole);
    }
  };
}

}  // namespace cloche
