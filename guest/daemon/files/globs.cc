#include "guest/daemon/files/globs.h"

#include <re2/re2.h>

#include "cloche/error.h"

namespace cloche::guest {
namespace {

// \C is any byte, which lets a wildcard cross a name that is not UTF-8.
constexpr std::string_view kAnyFolders = R"((?:\C*/)?)";
constexpr std::string_view kAllWithin = R"((?:/\C*)?)";

class Translation {
 public:
  explicit Translation(std::string_view glob) : glob_(glob), rest_(glob) {}

  std::string run() {
    while (rest_.ends_with('/')) {
      rest_.remove_suffix(1);
    }
    const bool anchored = rest_.find('/') != std::string_view::npos;
    if (!take("./")) {
      take("/");
    }
    if (rest_.empty()) {
      refuse("is empty");
    }

    while (!rest_.empty()) {
      translate_next();
    }
    if (open_braces_ > 0) {
      refuse("has a { without a }");
    }
    return concat(anchored ? "" : kAnyFolders, regex_, kAllWithin);
  }

 private:
  [[noreturn]] void refuse(std::string_view why) const {
    throw Error(Code::kInvalidArgument, concat("the glob ", quote(glob_), " ", why));
  }

  bool take(std::string_view text) {
    const bool there = rest_.starts_with(text);
    rest_.remove_prefix(there ? text.size() : 0);
    return there;
  }

  void translate_next() {
    if (take("**/")) {
      regex_ += kAnyFolders;
    } else if (take("**")) {
      regex_ += R"(\C*)";
    } else if (take("*")) {
      regex_ += "[^/]*";
    } else if (take("?")) {
      regex_ += "[^/]";
    } else if (take("[")) {
      translate_class();
    } else if (take("{")) {
      ++open_braces_;
      regex_ += "(?:";
    } else if (open_braces_ > 0 && take(",")) {
      regex_ += '|';
    } else if (open_braces_ > 0 && take("}")) {
      --open_braces_;
      regex_ += ')';
    } else {
      translate_letter();
    }
  }

  void translate_class() {
    regex_ += take("!") || take("^") ? "[^/" : "[";
    do {
      if (rest_.empty()) {
        refuse("has a [ without a ]");
      }
      if (take("-")) {
        regex_ += '-';
      } else {
        translate_letter();
      }
    } while (!take("]"));
    regex_ += ']';
  }

  void translate_letter() {
    if (take("\\") && rest_.empty()) {
      refuse("ends in a backslash");
    }
    regex_ += RE2::QuoteMeta(std::string(1, rest_.front()));
    rest_.remove_prefix(1);
  }

  std::string_view glob_;
  std::string_view rest_;
  std::string regex_;
  int open_braces_ = 0;
};

std::unique_ptr<RE2> compile(const std::string& regex, std::string_view what) {
  auto compiled = std::make_unique<RE2>(regex, RE2::Quiet);
  if (!compiled->ok()) {
    throw Error(Code::kInvalidArgument, concat(what, " is not valid: ", compiled->error()));
  }
  return compiled;
}

template <class Globs>
std::unique_ptr<RE2> compile_any_of(const Globs& globs) {
  std::vector<std::string> regexes;
  for (const std::string& glob : globs) {
    regexes.push_back(glob_to_regex(glob));
    compile(regexes.back(), concat("the glob ", quote(glob)));
  }
  return regexes.empty() ? nullptr : compile(join(regexes, "|"), "the list of globs");
}

// [^/] would not match a byte that is not UTF-8, so such bytes become "?" first.
bool matches(const RE2& regex, std::string_view path) {
  static const RE2 kValid(R"((?s).*)");
  std::string name(path);
  for (re2::StringPiece rest = name; RE2::Consume(&rest, kValid) && !rest.empty();) {
    name[name.size() - rest.size()] = '?';
  }
  return RE2::FullMatch(name, regex);
}

}  // namespace

std::string glob_to_regex(std::string_view glob) {
  return Translation(glob).run();
}

Selection::Selection(const wire::FileRequest& request)
    : include_(compile_any_of(request.include())), exclude_(compile_any_of(request.exclude())) {}

Selection::~Selection() = default;

bool Selection::includes(std::string_view path) const {
  return !include_ || matches(*include_, path);
}

bool Selection::excludes(std::string_view path) const {
  return exclude_ && matches(*exclude_, path);
}

}  // namespace cloche::guest
