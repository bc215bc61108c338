// Plain loops that move bytes, for the baselines and for the clients that are timed against them.
#pragma once

#include <cstdint>
#include <functional>
#include <string_view>

namespace cloche::bench {

// Gives `sink` that many bytes, which no layer can compress or skip.
void produce_bulk(std::int64_t bytes, const std::function<void(std::string_view)>& sink);

void send_bulk(int to, std::int64_t bytes);

// With a `to` of -1, the bytes are dropped.
void receive_bulk(int from, int to, std::int64_t bytes);

// What the host asks of cloche-bench-init.
struct PortOrder {
  std::int64_t bytes;
  bool inward;
  bool with_file;  // The guest writes a file on its disk, or reads that file.
};

}  // namespace cloche::bench
