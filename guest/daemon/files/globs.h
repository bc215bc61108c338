// Globs, matched in linear time against paths relative to the root of a walk.
//
// They read as in .gitignore: `*`, `?` and `[a-z]` stay within a name, `**` spans folders, and a
// glob without a slash matches at any depth. `{a,b}` is either. What matches a folder matches all
// that it holds.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "api/guest.pb.h"

namespace re2 {
class RE2;
}  // namespace re2

namespace cloche::guest {

// Throws kInvalidArgument.
std::string glob_to_regex(std::string_view glob);

class Selection {
 public:
  explicit Selection(const wire::FileRequest& request);
  Selection(const Selection&) = delete;
  Selection& operator=(const Selection&) = delete;
  ~Selection();

  // Without globs, everything is included and nothing excluded.
  [[nodiscard]] bool includes(std::string_view path) const;
  [[nodiscard]] bool excludes(std::string_view path) const;

 private:
  std::unique_ptr<re2::RE2> include_;
  std::unique_ptr<re2::RE2> exclude_;
};

}  // namespace cloche::guest
