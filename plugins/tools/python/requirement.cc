#include "plugins/tools/python/requirement.h"

#include "plugins/tools/python/scanner.h"
#include "plugins/tools/python/versions.h"

namespace cloche::python {
namespace {

constexpr std::size_t kMaxRequirementBytes = 2048;
constexpr std::size_t kMaxListBytes = std::size_t{16} << 10;
constexpr std::string_view kNameSeparators = "-_.";

std::string take_name(Scanner& scanner, std::string_view what) {
  const Scanner before = scanner;
  const std::string_view name = scanner.take_while(concat(kAlphanumerics, kNameSeparators));
  if (name.find_first_of(kAlphanumerics) != 0 ||
      name.find_last_of(kAlphanumerics) != name.size() - 1) {
    before.refuse(what);
  }
  scanner.skip_space();
  return normal_name(name);
}

std::set<std::string> take_extras(Scanner& scanner) {
  std::set<std::string> extras;
  for (scanner.skip_space(); !scanner.take("]"); scanner.skip_space()) {
    if (!extras.empty() && !scanner.take(",")) {
      scanner.refuse("a comma or ]");
    }
    scanner.skip_space();
    extras.insert(take_name(scanner, "the name of an extra"));
  }
  scanner.skip_space();
  return extras;
}

std::string take_specifiers(Scanner& scanner) {
  const bool bracketed = scanner.take("(");
  std::string text = Specifiers::parse(scanner.take_until(bracketed ? ")" : ";")).text();
  if (bracketed && !scanner.take(")")) {
    scanner.refuse(")");
  }
  return text;
}

void take_marker_value(Scanner& scanner) {
  scanner.skip_space();
  if (const std::string_view mark = scanner.take_one_of({"\"", "'"}); !mark.empty()) {
    scanner.take_until(mark);
    if (!scanner.take(mark)) {
      scanner.refuse("a closing quote");
    }
  } else if (scanner
                 .take_one_of({"python_version", "python_full_version", "os_name", "sys_platform",
                               "platform_release", "platform_system", "platform_version",
                               "platform_machine", "platform_python_implementation",
                               "implementation_name", "implementation_version", "extra"})
                 .empty()) {
    scanner.refuse("a quoted string, or a marker such as python_version");
  }
  scanner.skip_space();
}

void take_comparison(Scanner& scanner) {
  take_marker_value(scanner);
  const bool negated = scanner.take("not") && scanner.skip_space();
  if (negated
          ? !scanner.take("in")
          : scanner.take_one_of({"===", "==", "!=", "~=", "<=", ">=", "<", ">", "in"}).empty()) {
    scanner.refuse("a comparison");
  }
  take_marker_value(scanner);
}

// Comparisons joined by `and` and `or`, in any balanced brackets. uv evaluates it.
std::string take_marker(Scanner& scanner) {
  std::string text(trim(scanner.rest()));
  std::ptrdiff_t depth = 0;
  do {
    depth += std::ranges::count(scanner.take_while("( \t"), '(');
    take_comparison(scanner);
    depth -= std::ranges::count(scanner.take_while(") \t"), ')');
  } while (depth >= 0 && !scanner.take_one_of({"and", "or"}).empty());

  if (depth != 0) {
    scanner.refuse("brackets that match");
  }
  return text;
}

Requirement take_requirement(Scanner& scanner) {
  Requirement requirement{.name = take_name(scanner, "a package's name")};
  if (scanner.take("[")) {
    requirement.extras = take_extras(scanner);
  }

  if (scanner.take("@")) {
    scanner.skip_space();
    requirement.url = scanner.take_until(" \t");
    if (requirement.url.empty()) {
      scanner.refuse("a URL");
    }
  } else {
    requirement.specifiers = take_specifiers(scanner);
  }

  scanner.skip_space();
  if (scanner.take(";")) {
    requirement.marker = take_marker(scanner);
  }
  if (!scanner.rest().empty()) {
    scanner.refuse("nothing more");
  }
  return requirement;
}

// "pandas, numpy>=1,<3 six" is three: a piece that begins as a name does begins a requirement.
std::vector<std::string> split_list(std::string_view line) {
  std::vector<std::string> pieces;
  std::ptrdiff_t open_brackets = 0;
  for (Scanner scanner(line); !scanner.rest().empty();) {
    const std::string_view gap = scanner.take_while(", ");
    const std::string_view word = scanner.take_until(", ");
    const bool begins_anew =
        word.find_first_of(kAlphanumerics.substr(kDigits.size())) == 0 || word.starts_with('-');
    if (pieces.empty() || (begins_anew && open_brackets <= 0)) {
      pieces.emplace_back(word);
    } else if (!word.empty()) {
      pieces.back() += concat(gap, word);
    }
    open_brackets += std::ranges::count(word, '[') - std::ranges::count(word, ']');
  }
  return pieces;
}

std::vector<std::string> texts_in(const std::string& text) {
  if (trim(text).starts_with('[')) {
    std::string json = text;
    if (json.find('"') == std::string::npos) {
      std::ranges::replace(json, '\'', '"');
    }
    return decode<std::vector<std::string>>(json);
  }

  std::vector<std::string> texts;
  for (const std::string_view line : split(text, "\r\n")) {
    if (line.find_first_of(";@") != std::string_view::npos) {
      texts.emplace_back(line);
    } else if (!trim(line).empty()) {
      std::ranges::move(split_list(trim(line)), std::back_inserter(texts));
    }
  }
  return texts;
}

}  // namespace

Requirement Requirement::parse(std::string_view text) {
  text = trim(text);
  const auto refusal = [text](std::string_view cause) {
    return Error(Code::kInvalidArgument, concat("the dependency ", quote(text), " ", cause));
  };

  if (text.starts_with('-')) {
    throw refusal("looks like an option; give only packages, such as \"requests>=2.28\"");
  }
  if (text.size() > kMaxRequirementBytes || !std::ranges::all_of(text, [](char one) {
        return one == '\t' || (one >= ' ' && one <= '~');
      })) {
    throw refusal(
        concat("must be one line of at most ", kMaxRequirementBytes, " ASCII characters"));
  }
  if (text.find_first_of("/:") < text.find_first_of("@;")) {
    throw refusal(
        "is a URL or a path; name the package instead. The form \"name @ URL\" needs the "
        "operator's consent, --allow-url-requirements");
  }

  try {
    Scanner scanner(text);
    return take_requirement(scanner);
  } catch (const Error& error) {
    throw refusal(concat("is not valid under PEP 508: ", error.what()));
  }
}

std::string Requirement::text() const {
  const std::string listed = join(std::vector(extras.begin(), extras.end()), ",");
  return concat(name, listed.empty() ? "" : concat("[", listed, "]"), specifiers,
                url.empty() ? "" : " @ " + url, marker.empty() ? "" : " ; " + marker);
}

std::string normal_name(std::string_view name) {
  const std::vector<std::string_view> words = split(name, kNameSeparators);
  return lower_case(join(std::vector<std::string>(words.begin(), words.end()), "-"));
}

std::vector<Requirement> parse_dependencies(const RawJson& argument) {
  if (argument.text.size() > kMaxListBytes) {
    throw Error(Code::kTooLarge,
                concat("\"dependencies\" is over the limit of ", kMaxListBytes, " bytes"));
  }

  std::vector<std::string> texts;
  try {
    texts = argument.text.starts_with('"') ? texts_in(decode<std::string>(argument.text))
                                           : decode<std::vector<std::string>>(argument.text);
  } catch (const Error&) {
    throw Error(Code::kInvalidArgument,
                R"("dependencies" must be an array of strings, such as ["pandas", "numpy>=2"])");
  }

  std::vector<Requirement> requirements;
  for (const std::string& text : texts) {
    if (!trim(text).empty()) {
      requirements.push_back(Requirement::parse(text));
    }
  }
  return requirements;
}

}  // namespace cloche::python
