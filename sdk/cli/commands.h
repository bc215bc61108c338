// The commands of `cloche`. Each returns its exit code, or throws.
#pragma once

#include "sdk/cli/flags.h"

namespace cloche::cli {

// run.cc
int run(const Flags& flags);
int exec(const Flags& flags);

// sandboxes.cc
int create(const Flags& flags);
int list(const Flags& flags);
int remove(const Flags& flags);

// node.cc
int serve(const Flags& flags);
int plugins(const Flags& flags);
int doctor(const Flags& flags);
int bench(const Flags& flags);

}  // namespace cloche::cli
