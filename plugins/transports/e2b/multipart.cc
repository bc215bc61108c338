#include "plugins/transports/e2b/multipart.h"

#include <algorithm>
#include <utility>

#include "cloche/error.h"

namespace cloche::e2b {
namespace {

constexpr std::string_view kEndOfHead = "\r\n\r\n";

// Takes what comes before `separator` from `text`, and the separator.
std::string_view take_until(std::string_view& text, char separator) {
  const std::string_view taken = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(taken.size() + 1, text.size()));
  return taken;
}

// Some clients escape a backslash in a file's name, and some do not.
std::string take_quoted(std::string_view& text) {
  std::string value;
  for (text.remove_prefix(1); !text.empty() && text.front() != '"'; text.remove_prefix(1)) {
    if (text.starts_with(R"(\\)") || text.starts_with(R"(\")")) {
      text.remove_prefix(1);
    }
    value += text.front();
  }
  take_until(text, ';');
  return value;
}

// Of a field like `form-data; name="file"`. Empty if it has none.
std::string parameter_of(std::string_view field, std::string_view wanted) {
  take_until(field, ';');
  while (!field.empty()) {
    const std::string name = lower_case(std::string(trim(take_until(field, '='))));
    std::string value =
        field.starts_with('"') ? take_quoted(field) : std::string(trim(take_until(field, ';')));
    if (name == wanted) {
      return value;
    }
  }
  return "";
}

FormPiece head_in(std::string_view text) {
  FormPiece head{.kind = FormPiece::Kind::kHead};
  for (std::string_view line : split(text, "\r\n")) {
    if (lower_case(std::string(take_until(line, ':'))) == "content-disposition") {
      head.name = parameter_of(line, "name");
      head.filename = parameter_of(line, "filename");
    }
  }
  return head;
}

}  // namespace

MultipartParser::MultipartParser(std::string_view content_type) {
  const std::string boundary = parameter_of(content_type, "boundary");
  if (boundary.empty() || boundary.size() > kMaxBoundaryBytes) {
    throw Error(Code::kInvalidArgument, concat("a form's Content-Type needs a boundary of up to ",
                                               kMaxBoundaryBytes, " characters"));
  }
  delimiter_ = "\r\n--" + boundary;
}

void MultipartParser::add(std::string_view bytes) {
  bytes_.erase(0, std::exchange(taken_, 0));
  bytes_ += bytes;
}

std::optional<FormPiece> MultipartParser::next() {
  const std::string_view rest = std::string_view(bytes_).substr(taken_);
  std::size_t size = rest.find(delimiter_);
  if (size == 0) {
    return after_delimiter(rest.substr(delimiter_.size()));
  }

  // The last bytes may be the start of one.
  if (size == std::string_view::npos) {
    size = rest.size() - std::min(rest.size(), delimiter_.size() - 1);
  }
  if (size == 0) {
    return std::nullopt;
  }
  taken_ += size;
  return FormPiece{.content = rest.substr(0, size)};
}

std::optional<FormPiece> MultipartParser::after_delimiter(std::string_view rest) {
  if (rest.starts_with("--")) {
    return FormPiece{.kind = FormPiece::Kind::kEnd};
  }

  const std::size_t size = rest.substr(0, kMaxPartHeadBytes).find(kEndOfHead);
  if (size == std::string_view::npos && rest.size() < kMaxPartHeadBytes) {
    return std::nullopt;
  }
  if (size == std::string_view::npos || !rest.starts_with("\r\n")) {
    throw Error(Code::kInvalidArgument,
                concat("a part of the form has no head of up to ", kMaxPartHeadBytes, " bytes"));
  }

  taken_ += delimiter_.size() + size + kEndOfHead.size();
  return head_in(rest.substr(0, size));
}

}  // namespace cloche::e2b
