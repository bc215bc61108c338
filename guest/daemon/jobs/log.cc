#include "guest/daemon/jobs/log.h"

#include <algorithm>

#include "cloche/fd.h"

namespace cloche::guest {
namespace {

// So that the chunks' own cost does not come out of a log of few, large ones.
constexpr std::size_t kMaxCost = kLogBytes + kLogBytes / 64;

}  // namespace

void Log::append(FrameKind stream, std::string_view bytes) {
  if (bytes.empty()) {
    return;
  }
  if (chunks_.empty() || chunks_.back().stream != stream ||
      chunks_.back().bytes.size() + bytes.size() > kChunkSize) {
    chunks_.push_back({.offset = end_, .stream = stream});
    cost_ += chunks_.back().cost();
  }
  chunks_.back().bytes += bytes;
  cost_ += bytes.size();
  end_ += bytes.size();
}

Frame Log::read(std::uint64_t offset) const {
  const Chunk& chunk = *std::prev(std::ranges::upper_bound(chunks_, offset, {}, &Chunk::offset));
  return {.kind = chunk.stream,
          .payload = std::string_view(chunk.bytes).substr(offset - chunk.offset)};
}

bool Log::trim(std::uint64_t needed) {
  while (!chunks_.empty() && cost_ - chunks_.front().cost() >= kMaxCost) {
    if (chunks_.front().offset + chunks_.front().bytes.size() > needed) {
      return false;
    }
    cost_ -= chunks_.front().cost();
    chunks_.pop_front();
  }
  return true;
}

}  // namespace cloche::guest
