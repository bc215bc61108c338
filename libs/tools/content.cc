#include "cloche/tools/content.h"

#include "libs/crypto/crypto.h"

namespace cloche::tools {
namespace {

const char* image_type_of(std::string_view bytes) {
  if (bytes.starts_with("\x89PNG\r\n\x1A\n")) {
    return "image/png";
  }
  if (bytes.starts_with("\xFF\xD8\xFF")) {
    return "image/jpeg";
  }
  if (bytes.starts_with("GIF87a") || bytes.starts_with("GIF89a")) {
    return "image/gif";
  }
  const bool is_webp = bytes.starts_with("RIFF") && bytes.substr(0, 12).ends_with("WEBP");
  return is_webp ? "image/webp" : nullptr;
}

}  // namespace

api::Content text_content(std::string text) {
  return {.type = api::ContentType::kText, .text = std::move(text)};
}

void add_notes(std::vector<api::Content>& content, const std::vector<std::string>& notes) {
  if (!notes.empty()) {
    content.push_back(text_content(join(notes, "\n")));
  }
}

std::optional<api::Content> image_content(std::string_view bytes) {
  const char* type = image_type_of(bytes);
  if (type == nullptr || bytes.size() > kMaxImageBytes) {
    return std::nullopt;
  }
  return api::Content{
      .type = api::ContentType::kImage, .data = to_base64(bytes), .mime_type = type};
}

bool is_text(std::string_view bytes) {
  return bytes.find('\0') == std::string_view::npos && is_utf8(bytes);
}

}  // namespace cloche::tools
