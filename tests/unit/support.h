// What the unit tests share.
#pragma once

#include <string>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "cloche/error.h"
#include "cloche/files.h"
#include "cloche/random.h"

namespace cloche {

using testing::AllOf;
using testing::ElementsAre;
using testing::EndsWith;
using testing::HasSubstr;
using testing::StartsWith;

// "code: message" for the Error that `work` throws.
template <class Work>
std::string failure_of(Work work) {
  try {
    work();
  } catch (const Error& error) {
    return concat(name_of(error.code()), ": ", error.what());
  }
  return "it did not fail";
}

class ScratchFolder {
 public:
  ScratchFolder() { make_private_dirs(path_); }
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder() { remove_tree(path_); }

  [[nodiscard]] const Path& path() const { return path_; }
  Path operator/(const Path& name) const { return path_ / name; }

 private:
  Path path_ = std::filesystem::temp_directory_path() / concat("cloche-", random_name());
};

}  // namespace cloche
