#include "guest/daemon/files/passages.h"

#include <unistd.h>

#include <array>
#include <utility>

#include "cloche/error.h"
#include "cloche/fd.h"

namespace cloche::guest {

std::optional<Passage> Passages::next() {
  const bool whole = reading_ != Reading::kLines;
  std::size_t line_break = std::string::npos;
  for (std::size_t searched = 0;; read_more()) {
    line_break = whole ? std::string::npos : buffer_.find('\n', begin_ + searched);
    searched = buffer_.size() - begin_;
    if (binary_ || (ended_ && searched == 0)) {
      return std::nullopt;
    }
    if (std::min(line_break, buffer_.size()) - begin_ > kMaxPassageBytes) {
      throw Error(Code::kTooLarge, concat(whole ? "it has" : "it has a line of", " over ",
                                          kMaxPassageBytes, " bytes"));
    }
    if (line_break != std::string::npos || ended_) {
      break;
    }
  }

  const std::size_t end = line_break == std::string::npos ? buffer_.size() : line_break + 1;
  const std::size_t begin = std::exchange(begin_, end);
  return take_apart(std::string_view(buffer_).substr(begin, end - begin));
}

Passage Passages::take_apart(std::string_view bytes) {
  Passage passage;
  if (std::exchange(first_, false) && bytes.starts_with(kByteOrderMark)) {
    passage.before = kByteOrderMark;
    bytes.remove_prefix(kByteOrderMark.size());
  }

  // A last line without a break is like the one before it.
  const std::size_t line_break = bytes.find('\n');
  if (line_break != std::string_view::npos && reading_ != Reading::kWholeExact) {
    uses_crlf_ = bytes.substr(0, line_break).ends_with('\r');
  }
  passage.uses_crlf = uses_crlf_;

  if (reading_ == Reading::kLines && line_break != std::string_view::npos) {
    passage.after = uses_crlf_ ? "\r\n" : "\n";
    bytes.remove_suffix(passage.after.size());
  }
  passage.text = passage.original = bytes;

  if (reading_ == Reading::kWhole && bytes.find("\r\n") != std::string_view::npos) {
    for (std::size_t end = 0; (end = bytes.find("\r\n")) != std::string_view::npos;
         bytes.remove_prefix(end + 1)) {
      without_crlf_ += bytes.substr(0, end);
    }
    passage.text = without_crlf_ += bytes;
  }
  return passage;
}

void Passages::read_more() {
  static std::array<char, kChunkSize> chunk;
  const ssize_t size = check(::pread(file_, chunk.data(), chunk.size(), offset_), "read it");
  const std::string_view bytes(chunk.data(), size);

  offset_ += size;
  ended_ = size == 0;
  binary_ = bytes.find('\0') != std::string_view::npos;
  buffer_.erase(0, std::exchange(begin_, 0));
  buffer_ += bytes;
}

}  // namespace cloche::guest
