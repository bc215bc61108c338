// What a Python script says that it needs (PEP 723), and the requirements and versions in that.
#include "plugins/tools/python/metadata.h"
#include "plugins/tools/python/versions.h"
#include "tests/fuzz/support.h"

namespace cloche::fuzz {
namespace {

using python::Requirement;
using python::Specifiers;

void try_requirement(const Requirement& requirement) {
  const std::string text = requirement.text();
  insist(!text.starts_with('-') && text.find_first_of("\r\n") == std::string::npos,
         "uv can take no requirement for an option");
  insist(unless_refused([&] { return Requirement::parse(text).text(); }) == text,
         "a requirement is written as it is read");
}

void try_specifiers(std::string_view text) {
  if (const auto specifiers = unless_refused([&] { return Specifiers::parse_request(text); })) {
    const auto again = unless_refused([&] { return Specifiers::parse(specifiers->text()); });
    insist(again && again->admits("3.12.1") == specifiers->admits("3.12.1"),
           "specifiers are written as they are read");
  }
}

}  // namespace

void try_input(std::string_view input) {
  if (const auto metadata = unless_refused([&] { return python::Metadata::read(input); })) {
    for (const Requirement& requirement : metadata->requirements) {
      try_requirement(requirement);
    }
    try_specifiers(metadata->requires_python.value_or(""));
  }

  // A call can give these directly.
  if (const auto requirement = unless_refused([&] { return Requirement::parse(input); })) {
    try_requirement(*requirement);
  }
  try_specifiers(input);
}

}  // namespace cloche::fuzz
