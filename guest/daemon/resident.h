// What a worker becomes when its operation leaves processes that need looking after. It gives up
// its seat, and ends when run() returns.
#pragma once

#include <memory>

#include "guest/daemon/guest.h"
#include "guest/daemon/host_stream.h"

namespace cloche::guest {

class Resident {
 public:
  Resident() = default;
  Resident(const Resident&) = delete;
  Resident& operator=(const Resident&) = delete;
  virtual ~Resident() = default;

  virtual void run() = 0;
};

// What an operation that starts processes has to work with.
struct Errand {
  HostStream& stream;
  const Guest& guest;
  int child_signals;
  std::unique_ptr<Resident>& resident;  // Set it to stay on after the reply.
};

}  // namespace cloche::guest
