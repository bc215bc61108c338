// Cleaning up after Ctrl-C, in a program whose main thread may be blocked anywhere.
#pragma once

#include <csignal>
#include <functional>

#include "cloche/fd.h"

namespace cloche {

// On SIGINT, SIGQUIT, SIGTERM or SIGHUP, runs `clean_up` on a thread of its own, and then dies of
// that signal. Call it once, before any other thread starts. `clean_up` must own what it uses.
void on_interruption(std::function<void()> clean_up);

// Never returns if that is under way, so that the main thread does not report what it causes.
void yield_to_interruption();

// While one lives, those signals only make fd() readable. They take effect when it ends, so the
// main thread can unwind first.
class DeferredInterruption {
 public:
  DeferredInterruption();
  DeferredInterruption(const DeferredInterruption&) = delete;
  DeferredInterruption& operator=(const DeferredInterruption&) = delete;
  ~DeferredInterruption();

  [[nodiscard]] int fd() const { return signals_.get(); }

 private:
  sigset_t earlier_mask_{};
  Fd signals_;
};

}  // namespace cloche
