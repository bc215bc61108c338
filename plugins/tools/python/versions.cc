#include "plugins/tools/python/versions.h"

#include <compare>

#include "plugins/tools/python/scanner.h"

namespace cloche::python {
namespace {

using Release = std::vector<std::int64_t>;

std::int64_t take_number(Scanner& scanner) {
  const Scanner before = scanner;
  const std::optional<std::int64_t> number = parse_integer(scanner.take_while(kDigits));
  if (!number) {
    before.refuse("a version number");
  }
  return *number;
}

bool comes_number_after(const Scanner& scanner, char separator) {
  const std::string_view rest = scanner.rest();
  return rest.size() > 1 && rest[0] == separator && kDigits.find(rest[1]) != std::string_view::npos;
}

Release take_release(Scanner& scanner) {
  Release release{take_number(scanner)};
  while (comes_number_after(scanner, '.') && scanner.take(".")) {
    release.push_back(take_number(scanner));
  }
  return release;
}

// Such as ".post1" or "rc2". Both separators and the number are optional.
bool take_suffix(Scanner& scanner, std::initializer_list<std::string_view> spellings) {
  Scanner ahead = scanner;
  ahead.take_one_of({".", "-", "_"});
  if (ahead.take_one_of(spellings).empty()) {
    return false;
  }

  // A dot may be the next suffix's instead, which does as well without it.
  ahead.take_one_of({".", "-", "_"});
  ahead.take_while(kDigits);
  scanner = ahead;
  return true;
}

bool take_post_release(Scanner& scanner) {
  if (comes_number_after(scanner, '-')) {
    return scanner.take("-") && !scanner.take_while(kDigits).empty();
  }
  return take_suffix(scanner, {"post", "rev", "r"});
}

void take_local(Scanner& scanner) {
  do {
    if (scanner.take_while(kAlphanumerics).empty()) {
      scanner.refuse("a local version");
    }
  } while (!scanner.take_one_of({".", "-", "_"}).empty());
}

std::strong_ordering compare(Release left, Release right) {
  left.resize(std::max(left.size(), right.size()));
  right.resize(left.size());
  return left <=> right;
}

bool begins_with(Release release, const Release& prefix) {
  release.resize(prefix.size());
  return release == prefix;
}

}  // namespace

Specifiers::Clause Specifiers::Clause::parse(std::string_view text) {
  Scanner scanner(text);
  Clause clause{.operation = std::string(
                    scanner.take_one_of({"===", "~=", "==", "!=", "<=", ">=", "<", ">"}))};
  if (clause.operation.empty()) {
    scanner.refuse("a comparison such as >= or ==");
  }

  scanner.skip_space();
  clause.version = lower_case(std::string(scanner.take_while(concat(kAlphanumerics, "-_.*+!"))));
  if (clause.version.empty() || !scanner.rest().empty()) {
    scanner.refuse(clause.version.empty() ? "a version" : "a comma");
  }
  if (clause.operation != "===") {
    clause.parse_version();
  }
  return clause;
}

void Specifiers::Clause::parse_version() {
  Scanner scanner(version);
  scanner.take("v");
  if (version.find('!') != std::string::npos) {
    epoch = take_number(scanner);
    scanner.take("!");
  }
  release = take_release(scanner);

  const bool tests_equality = operation == "==" || operation == "!=";
  is_prefix = tests_equality && scanner.take(".*");
  if (!is_prefix) {
    const bool pre = take_suffix(scanner, {"alpha", "beta", "preview", "pre", "a", "b", "c", "rc"});
    const bool post = take_post_release(scanner);
    const bool dev = take_suffix(scanner, {"dev"});
    const bool local = tests_equality && scanner.take("+");
    if (local) {
      take_local(scanner);
    }
    shift = pre || (dev && !post) ? -1 : static_cast<int>(post || local);
  }

  if (!scanner.rest().empty()) {
    scanner.refuse(concat("the end of the version ", quote(version)));
  }
  if (operation == "~=" && release.size() < 2) {
    scanner.refuse("a version of at least two numbers after ~=");
  }
}

bool Specifiers::Clause::admits(const Release& candidate) const {
  std::strong_ordering order = epoch > 0 ? std::strong_ordering::less : compare(candidate, release);
  if (order == 0) {
    order = 0 <=> shift;
  }

  if (operation == "==" || operation == "!=") {
    const bool equal = is_prefix ? epoch == 0 && begins_with(candidate, release) : order == 0;
    return equal == (operation == "==");
  }
  if (operation == "~=") {
    return order >= 0 && begins_with(candidate, {release.begin(), release.end() - 1});
  }
  if (order == 0) {
    return operation.ends_with('=');
  }
  return operation.starts_with(order < 0 ? '<' : '>');
}

Specifiers Specifiers::parse(std::string_view text) {
  Specifiers specifiers;
  for (Scanner scanner(trim(text)); !scanner.rest().empty(); scanner.take(",")) {
    specifiers.clauses_.push_back(Clause::parse(trim(scanner.take_until(","))));
  }
  return specifiers;
}

Specifiers Specifiers::parse_request(std::string_view text) {
  return text.find_first_of(kDigits) == 0 ? parse(concat("==", text, ".*")) : parse(text);
}

bool Specifiers::admits(std::string_view version) const {
  if (version.find_first_of(kDigits) != 0) {
    return false;
  }
  Scanner scanner(version);
  const Release candidate = take_release(scanner);

  return scanner.rest().empty() && std::ranges::all_of(clauses_, [&](const Clause& clause) {
           return clause.operation == "===" ? clause.version == version : clause.admits(candidate);
         });
}

std::string Specifiers::text() const {
  std::vector<std::string> pieces;
  pieces.reserve(clauses_.size());
  for (const Clause& clause : clauses_) {
    pieces.push_back(clause.operation + clause.version);
  }
  return join(pieces, ",");
}

}  // namespace cloche::python
