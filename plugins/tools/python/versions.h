// Version specifiers, as in PEP 440.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace cloche::python {

class Specifiers {
 public:
  // Such as ">=3.11, !=3.12.*". None at all admits any version. Throws kInvalidArgument.
  static Specifiers parse(std::string_view text);

  // The same, or a bare version such as "3.13", which stands for all that begin so.
  static Specifiers parse_request(std::string_view text);

  // Only for choosing an interpreter: anything but a final release, such as 3.13.1, is refused.
  [[nodiscard]] bool admits(std::string_view version) const;

  // Without spaces.
  [[nodiscard]] std::string text() const;

 private:
  using Release = std::vector<std::int64_t>;

  struct Clause {
    static Clause parse(std::string_view text);
    void parse_version();
    [[nodiscard]] bool admits(const Release& candidate) const;

    std::string operation;
    std::string version;
    std::int64_t epoch = 0;
    Release release;
    bool is_prefix = false;
    int shift = 0;  // Below zero if it comes just before `release`, and above if just after.
  };

  std::vector<Clause> clauses_;
};

}  // namespace cloche::python
