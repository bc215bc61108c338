// Visits all that is under a folder, by name, each folder before what it holds. It follows no link
// below the root, and passes over what vanishes meanwhile.
#pragma once

#include <sys/stat.h>

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include "cloche/error.h"
#include "cloche/files.h"

namespace cloche::tree {

struct Entry {
  int folder;  // Holds it, for calls such as openat.
  const char* name;
  const std::string& path;    // Begins with the root's.
  std::string_view relative;  // The rest of that.
  unsigned depth;             // From 1.
  struct stat status;
};

enum class Step : std::uint8_t { kEnter, kSkip, kStop };

struct Visitor {
  std::function<Step(const Entry&)> visit;

  // For a folder that was entered, after all that it holds.
  std::function<void(const Entry&)> leave;

  // For what cannot be read. Without it, the walk throws.
  std::function<void(const std::string& path, const Error&)> unreadable;
};

void walk(const Path& root, const Visitor& visitor);

// These take a folder and a name in it, or AT_FDCWD and a path. `shown` is for the error.
std::string read_link(int folder, const char* name, std::string_view shown);
Fd open_regular(int folder, const char* name, std::string_view shown, int flags = 0);

// Throws kInvalidArgument for a folder, a pipe or a device.
void require_regular(const struct stat& status, std::string_view shown);

}  // namespace cloche::tree
