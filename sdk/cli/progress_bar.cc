#include "sdk/cli/progress_bar.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>

#include "cloche/text.h"
#include "sdk/cli/output.h"

namespace cloche::cli {
namespace {

constexpr auto kRedrawInterval = std::chrono::milliseconds(100);
constexpr int kNameWidth = 24;
constexpr int kFiguresWidth = 33;
constexpr int kWidestBar = 40;
constexpr int kUsualColumns = 80;

int columns() {
  winsize size{};
  ::ioctl(STDERR_FILENO, TIOCGWINSZ, &size);
  return size.ws_col == 0 ? kUsualColumns : size.ws_col;
}

std::string shortened(std::string_view name) {
  std::string text =
      printable(name).substr(0, std::clamp(columns() - kFiguresWidth - 1, 0, kNameWidth));
  text.resize(text.size() - unfinished_utf8(text));
  return text;
}

}  // namespace

ProgressBar::ProgressBar(bool shown, std::string_view name, std::int64_t total_bytes)
    : shown_(shown), name_(shortened(name)), total_bytes_(total_bytes) {
  update(0);
}

ProgressBar::~ProgressBar() {
  if (shown_) {
    std::fputs("\n", stderr);
  }
}

// Only finish() says 100%, since the other end has yet to confirm.
void ProgressBar::update(std::int64_t done_bytes) {
  if (shown_ && Clock::now() >= next_draw_) {
    next_draw_ = Clock::now() + kRedrawInterval;
    const auto total = static_cast<double>(std::max<std::int64_t>(total_bytes_, 1));
    draw(done_bytes, std::min(static_cast<double>(done_bytes) / total, 0.99));
  }
}

void ProgressBar::finish(std::int64_t done_bytes) {
  if (shown_) {
    draw(done_bytes, 1);
  }
}

// A line that wraps could not be redrawn.
void ProgressBar::draw(std::int64_t done_bytes, double fraction) const {
  const double seconds = std::chrono::duration<double>(Clock::now() - start_).count();
  const auto rate = static_cast<std::int64_t>(static_cast<double>(done_bytes) / (seconds + 1e-6));

  const int width =
      std::clamp(columns() - static_cast<int>(name_.size()) - kFiguresWidth, 0, kWidestBar);
  std::string bar(static_cast<std::size_t>(fraction * width), '#');
  bar.resize(width, ' ');

  std::fprintf(stderr, "\r%s [%s] %3d%% %10s %10s/s", name_.c_str(), bar.c_str(),
               static_cast<int>(fraction * 100), show_bytes(done_bytes).c_str(),
               show_bytes(rate).c_str());
}

}  // namespace cloche::cli
