#include "cloche/clipped_text.h"

#include "cloche/text.h"

namespace cloche {
namespace {

constexpr std::size_t kRoomForNote = 64;
constexpr int kMaxContinuationBytes = 3;

bool continues_character(char byte) {
  return (static_cast<unsigned char>(byte) & 0xC0U) == 0x80;
}

}  // namespace

void ClippedText::append(std::string_view bytes) {
  total_ += bytes.size();

  const std::string_view for_head = bytes.substr(0, limit_ / 2 - head_.size());
  head_ += for_head;
  tail_ += bytes.substr(for_head.size());

  // Trimming only when it has doubled keeps the copying linear.
  if (tail_.size() > limit_) {
    tail_.erase(0, tail_.size() - limit_ / 2);
  }
}

std::string ClippedText::text() const {
  if (!is_clipped()) {
    return head_ + tail_;
  }

  std::size_t head_end = head_.size() - kRoomForNote;
  std::size_t tail_begin = tail_.size() - limit_ / 2;
  for (int step = 0; step < kMaxContinuationBytes; ++step) {
    head_end -= static_cast<std::size_t>(continues_character(head_[head_end]));
    tail_begin += static_cast<std::size_t>(continues_character(tail_[tail_begin]));
  }

  const std::string_view head = std::string_view(head_).substr(0, head_end);
  const std::string_view tail = std::string_view(tail_).substr(tail_begin);
  return concat(head, "\n[... ", total_ - head.size() - tail.size(), " bytes cut ...]\n", tail);
}

}  // namespace cloche
