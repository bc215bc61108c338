// A folder beside the node's data. If we are killed, the next LocalNode clears it away.
#pragma once

#include "cloche/claim.h"
#include "cloche/environment.h"
#include "cloche/random.h"

namespace cloche::bench {

class Scratch {
 public:
  Scratch() {
    make_private_dirs(path_.parent_path());
    claim_ = claim_new_folder(path_);
  }

  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch() { remove_tree(path_); }

  Path operator/(std::string_view name) const { return path_ / name; }

 private:
  Path path_ = default_data_dir() / "private" / random_name();
  Fd claim_;
};

}  // namespace cloche::bench
