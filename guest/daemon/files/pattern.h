// What a search looks for, and what a replacement puts in its place. RE2 finds a match in time
// linear in the text, whatever the pattern.
#pragma once

#include <re2/re2.h>

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "api/guest.pb.h"
#include "guest/daemon/files/passages.h"

namespace cloche::guest {

class Pattern {
 public:
  // Throws kInvalidArgument.
  explicit Pattern(const wire::FileRequest::Search& order);

  // One that names a line break needs whole files, and one that names CR their exact bytes.
  [[nodiscard]] Reading reading() const { return reading_; }

  // The first match at or after `from`. It points into `text`.
  [[nodiscard]] std::optional<std::string_view> find(std::string_view text, std::size_t from) const;

  // Appends the passage's original to `result`, with every match replaced, and calls `on_match`
  // for each. New line breaks are of the passage's kind.
  void replace(const Passage& passage, std::string& result,
               const std::function<void()>& on_match) const;

 private:
  Reading reading_;
  RE2 regex_;
  std::string rewrite_;
};

}  // namespace cloche::guest
