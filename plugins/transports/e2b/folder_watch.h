// A watch of a folder, with its events put as E2B reports them.
#pragma once

#include <string>
#include <vector>

#include "plugins/transports/e2b/filesystem.schema.h"
#include "plugins/transports/e2b/request.h"

namespace cloche::e2b {

// Tasks that its functions return borrow it.
class FolderWatch {
 public:
  // Throws unless there is such a folder.
  static Task<FolderWatch> prepare(Visit& visit, WatchRequest request);

  [[nodiscard]] const Box& box() const { return box_; }

  // Gives a WatchEvent a line, until the folder goes.
  [[nodiscard]] Task<> follow(LineTaker take) const;

  // Throws kNoCapacity if the event says that some were missed.
  [[nodiscard]] std::vector<Change> changes_in(const api::WatchEvent& event) const;

  // If the request asked for them, and as far as they are still there.
  Task<> add_entries(std::vector<Change>& changes) const;

 private:
  FolderWatch(Box box, api::Watch order, bool with_entries)
      : box_(std::move(box)), order_(std::move(order)), with_entries_(with_entries) {}

  [[nodiscard]] Change change_to(const std::string& path, ChangeKind kind) const;

  Box box_;
  api::Watch order_;
  bool with_entries_;
};

// Throws kNoCapacity.
[[noreturn]] void throw_missed_changes();

}  // namespace cloche::e2b
