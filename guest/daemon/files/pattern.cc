#include "guest/daemon/files/pattern.h"

#include <array>

#include "cloche/error.h"

namespace cloche::guest {
namespace {

using Search = wire::FileRequest::Search;

constexpr int kMaxGroups = 10;

// Whether the pattern has the character, or outside a class its escape.
bool names(const Search& order, char character, char escape) {
  const std::string& pattern = order.pattern();
  bool in_class = false;
  for (std::size_t index = 0; !order.literal() && index + 1 < pattern.size(); ++index) {
    if (pattern[index] == '\\') {
      if (pattern[++index] == escape && !in_class) {
        return true;
      }
    } else if (pattern[index] == '[' || pattern[index] == ']') {
      in_class = pattern[index] == '[';
    }
  }
  return pattern.find(character) != std::string::npos;
}

Reading reading_for(const Search& order) {
  if (names(order, '\r', 'r')) {
    return Reading::kWholeExact;
  }
  return order.multiline() || names(order, '\n', 'n') ? Reading::kWhole : Reading::kLines;
}

RE2::Options options_of(const Search& order) {
  RE2::Options options(RE2::Quiet);
  options.set_literal(order.literal());
  options.set_case_sensitive(!order.ignore_case());
  return options;
}

// RE2 knows groups and the backslash, and we add the line break and the tab.
std::string rewrite_of(const Search& order) {
  std::string rewrite;
  bool escaped = false;
  for (const char letter : order.replacement()) {
    if (escaped && (letter == 'n' || letter == 't')) {
      rewrite.back() = letter == 'n' ? '\n' : '\t';
    } else {
      rewrite.append(letter == '\\' && order.literal() ? 2 : 1, letter);
    }
    escaped = !escaped && letter == '\\' && !order.literal();
  }
  return rewrite;
}

std::string with_crlf(std::string_view text) {
  std::string result;
  for (const char letter : text) {
    if (letter == '\n' && !result.ends_with('\r')) {
      result += '\r';
    }
    result += letter;
  }
  return result;
}

// Finds the original of parts of a passage's text, which are asked for in order.
class Originals {
 public:
  explicit Originals(const Passage& passage) : passage_(&passage) {}

  std::string_view of(std::size_t low, std::size_t high) {
    if (passage_->text.size() == passage_->original.size()) {
      return passage_->original.substr(low, high - low);
    }
    const std::size_t first = advance_to(low);
    return passage_->original.substr(first, advance_to(high) - first);
  }

 private:
  std::size_t advance_to(std::size_t offset) {
    for (; in_text_ < offset; ++in_text_) {
      in_original_ += passage_->original.substr(in_original_).starts_with("\r\n") ? 2 : 1;
    }
    return in_original_;
  }

  const Passage* passage_;
  std::size_t in_text_ = 0;
  std::size_t in_original_ = 0;
};

}  // namespace

Pattern::Pattern(const Search& order)
    : reading_(reading_for(order)),
      regex_(concat(reading_ != Reading::kLines && !order.literal() ? "(?m)" : "", order.pattern()),
             options_of(order)),
      rewrite_(rewrite_of(order)) {
  if (order.pattern().empty()) {
    throw Error(Code::kInvalidArgument, "\"pattern\" is empty");
  }
  if (!regex_.ok()) {
    const bool perl_only = regex_.error_code() == RE2::ErrorBadPerlOp ||
                           regex_.error_code() == RE2::ErrorBadEscape ||
                           regex_.error_code() == RE2::ErrorBadNamedCapture;
    throw Error(Code::kInvalidArgument,
                concat("the pattern ", quote(order.pattern()), " is not valid: ", regex_.error(),
                       perl_only ? "; RE2 has no look-around and no back-references" : ""));
  }
  if (std::string why; !regex_.CheckRewriteString(rewrite_, &why)) {
    throw Error(Code::kInvalidArgument,
                concat("the replacement ", quote(order.replacement()), " is not valid: ", why));
  }
}

std::optional<std::string_view> Pattern::find(std::string_view text, std::size_t from) const {
  re2::StringPiece match;
  if (!regex_.Match(text, from, text.size(), RE2::UNANCHORED, &match, 1)) {
    return std::nullopt;
  }
  return std::string_view(match.data(), match.size());
}

void Pattern::replace(const Passage& passage, std::string& result,
                      const std::function<void()>& on_match) const {
  const std::string_view text = passage.text;
  std::array<re2::StringPiece, kMaxGroups> groups;
  const int count = RE2::MaxSubmatch(rewrite_) + 1;

  Originals originals(passage);
  std::size_t copied = 0;
  std::optional<std::size_t> last_end;
  for (std::size_t from = 0;
       from <= text.size() &&
       regex_.Match(text, from, text.size(), RE2::UNANCHORED, groups.data(), count);) {
    const auto begin = static_cast<std::size_t>(groups[0].data() - text.data());
    from = begin + groups[0].size();

    // As in sed, an empty match is none where another has just ended, inside a character, or after
    // the last line.
    const bool is_nowhere =
        begin < text.size() ? (text[begin] & 0xC0) == 0x80 : text.ends_with('\n');
    if (groups[0].empty() && (begin == last_end || is_nowhere)) {
      ++from;
      continue;
    }

    result += originals.of(copied, begin);
    std::string rewritten;
    regex_.Rewrite(&rewritten, rewrite_, groups.data(), count);
    result += passage.uses_crlf ? with_crlf(rewritten) : rewritten;
    last_end = copied = from;
    on_match();
  }
  result += originals.of(copied, text.size());
}

}  // namespace cloche::guest
