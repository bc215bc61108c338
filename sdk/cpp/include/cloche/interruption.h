// Cleaning up after Ctrl-C, in a program whose main thread may be blocked anywhere.
#pragma once

#include <functional>

namespace cloche {

// On SIGINT, SIGTERM or SIGHUP, runs `clean_up` on a thread of its own, and then dies of that
// signal. Call it once, before any other thread starts. `clean_up` must own what it uses.
void on_interruption(std::function<void()> clean_up);

// Never returns if that is under way, so that the main thread does not report what it causes.
void yield_to_interruption();

}  // namespace cloche
