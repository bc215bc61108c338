// The inside of a chore. See chores.h.
#pragma once

#include <sys/resource.h>

#include <string>

#include "cloche/api/common.h"
#include "cloche/error.h"
#include "cloche/fd.h"
#include "cloche/process.h"

namespace cloche::jail {

inline constexpr int kChoreReport = 3;
inline constexpr int kChoreStream = 4;

// Reports what `work` returns or throws, and gives the exit status.
template <class Work>
int perform_chore(Work work) noexcept {
  try {
    try {
#ifndef __SANITIZE_ADDRESS__
      constexpr rlim_t kMaxMemory = rlim_t{4} << 30U;
      lower_limit(RLIMIT_AS, kMaxMemory);
#endif
      set_blocking(kChoreStream, true);
      write_blocking(kChoreReport, work());
      return 0;
    } catch (...) {
      const Error error = Error::current();
      const bool is_full = error.os_error() == ENOSPC || error.os_error() == EDQUOT;
      const api::Failure failure{
          .code = std::string(name_of(is_full ? Code::kNoCapacity : error.code())),
          .message = error.what()};
      write_blocking(kChoreReport, encode(failure));
    }
  } catch (...) {  // NOLINT(bugprone-empty-catch): the status is all that is left to tell it.
  }
  return 1;
}

}  // namespace cloche::jail
