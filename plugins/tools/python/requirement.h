// Dependency specifiers, as in PEP 508. uv gets only what has been parsed here and written anew, so
// it can take nothing for an option or a path.
#pragma once

#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "cloche/json.h"

namespace cloche::python {

struct Requirement {
  // Throws kInvalidArgument, quoting the text.
  static Requirement parse(std::string_view text);

  [[nodiscard]] std::string text() const;

  std::string name;  // Normalised, as are the extras.
  std::set<std::string> extras;
  std::string specifiers;
  std::string url;
  std::string marker;
};

// In lower case, with one dash for each run of dashes, dots and underscores.
std::string normal_name(std::string_view name);

// Takes an array of strings, and also what models send instead: such an array inside a string, or a
// string with one requirement or several.
std::vector<Requirement> parse_dependencies(const RawJson& argument);

}  // namespace cloche::python
