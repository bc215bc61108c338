// A jail's user namespace, which exists before any of the jail's processes do.
#pragma once

#include <sys/types.h>

#include "cloche/fd.h"
#include "libs/jail/spec.schema.h"

namespace cloche::jail {

class UserNamespace {
 public:
  // It may clear the caller's PR_SET_PDEATHSIG.
  explicit UserNamespace(const Means& means);

  [[nodiscard]] int fd() const { return namespace_.get(); }

  // The host's id for its root, with UserMapping::kRange.
  [[nodiscard]] uid_t first_id() const { return first_id_; }

  // Makes the calling process its root, with no privilege outside it.
  void enter() const;

 private:
  void lease_range();
  void write_maps(const Means& means, pid_t member) const;

  UserMapping mapping_;
  uid_t first_id_ = 0;
  Fd lease_;
  Fd namespace_;
};

}  // namespace cloche::jail
