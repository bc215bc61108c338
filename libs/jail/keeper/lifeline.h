// The keeper's connection to its node. See libs/jail/protocol.h.
#pragma once

#include <poll.h>

#include <string_view>

#include "cloche/fd.h"

namespace cloche::jail {

class Lifeline {
 public:
  // The first node has already connected to `listener`.
  explicit Lifeline(Fd listener);

  // What to poll. It leaves out arriving bytes, so that keeping a jail wakes nobody.
  [[nodiscard]] pollfd interest() const;

  // Call when that has happened. False if the jail is to end.
  bool holds();

  void report(std::string_view cause) const;

 private:
  Fd listener_;
  Fd node_;
  bool kept_ = false;
};

}  // namespace cloche::jail
