// The way out of a terminal in raw mode: "~." at the start of a line. "~~" types one tilde.
#pragma once

#include <string>
#include <string_view>
#include <utility>

namespace cloche::cli {

class Escape {
 public:
  // Returns the keys that are for the other end.
  std::string filter(std::string_view keys) {
    std::string passed;
    for (const char key : keys) {
      if (std::exchange(holds_tilde_, false)) {
        asks_to_leave_ = key == '.';
        if (asks_to_leave_) {
          break;
        }
        passed += key == '~' ? "" : "~";
        passed += key;
      } else if (at_line_start_ && key == '~') {
        holds_tilde_ = true;
      } else {
        passed += key;
      }
      at_line_start_ = key == '\r' || key == '\n';
    }
    return passed;
  }

  [[nodiscard]] bool asks_to_leave() const { return asks_to_leave_; }

 private:
  bool at_line_start_ = true;
  bool holds_tilde_ = false;
  bool asks_to_leave_ = false;
};

}  // namespace cloche::cli
