// A jail's cgroups: one in v2, or one for each controller in v1.
#pragma once

#include <map>
#include <string>

#include "cloche/files.h"
#include "libs/jail/spec.schema.h"

namespace cloche::jail {

class Cgroups {
 public:
  // Makes them and sets the limits. If we are killed, they are swept as unclaimed folders.
  explicit Cgroups(const Spec& spec);

  // Moves the calling process, which has one thread, into all of them.
  void join() const;

  // A file with the line "oom_kill N". Empty without a memory controller.
  [[nodiscard]] Fd open_oom_counter() const;

 private:
  // The destructor removes it, so it must be empty by then.
  struct Group {
    Group(Path where, bool is_v2);
    Group(const Group&) = delete;
    Group& operator=(const Group&) = delete;
    ~Group();

    Path path;
    bool v2;
    Fd claim;
  };

  std::map<Path, Group> groups_;
  const Group* memory_ = nullptr;
};

}  // namespace cloche::jail
