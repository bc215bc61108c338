// The pieces of a result that a model reads.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "cloche/api/tools.h"

namespace cloche::tools {

// Model APIs refuse an image of more than 5 MB in base64.
inline constexpr std::size_t kMaxImageBytes = 3'700'000;

api::Content text_content(std::string text);

// Adds them as one more text, if there are any.
void add_notes(std::vector<api::Content>& content, const std::vector<std::string>& notes);

// Nothing unless the bytes begin as a PNG, JPEG, GIF or WebP does, and are not too many.
std::optional<api::Content> image_content(std::string_view bytes);

// UTF-8 without a NUL.
bool is_text(std::string_view bytes);

}  // namespace cloche::tools
