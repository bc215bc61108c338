#include "cloche/tools/progress.h"

#include <algorithm>

#include "cloche/api/tools.h"
#include "cloche/sockets.h"

namespace cloche::tools {
namespace {

constexpr std::size_t kMaxMessageBytes = 4096;
constexpr auto kInterval = std::chrono::milliseconds(100);

}  // namespace

void Progress::report(std::string_view text) {
  if (socket_) {
    append_to_tail(pending_, text, kMaxMessageBytes);
    reported_.notify();
  }
}

Task<> Progress::pass_on() {
  while (socket_) {
    flush();
    co_await sleep_for(kInterval);
    if (unsent_.empty() && unfinished_utf8(pending_) == pending_.size()) {
      co_await reported_.wait();
    }
  }
}

void Progress::flush() {
  const std::size_t whole = pending_.size() - unfinished_utf8(pending_);
  if (unsent_.empty() && whole > 0) {
    unsent_ = encode(api::ToolProgress{.message = pending_.substr(0, whole)}) + "\n";
    pending_.erase(0, whole);
  }
  if (!unsent_.empty()) {
    Parts parts{unsent_};
    unsent_.erase(0, std::max<ssize_t>(write_parts(socket_.get(), parts), 0));
  }
}

}  // namespace cloche::tools
