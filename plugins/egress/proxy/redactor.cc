#include "plugins/egress/proxy/redactor.h"

#include <algorithm>
#include <cstring>

namespace cloche::egress {
namespace {

void blank(std::string& text, std::string_view form) {
  char* const end = text.data() + text.size();
  for (char* next = text.data(); (next = static_cast<char*>(::memmem(next, end - next, form.data(),
                                                                     form.size()))) != nullptr;) {
    next = std::fill_n(next, form.size(), '*');
  }
}

std::size_t begun_at_end(std::string_view text, std::string_view form) {
  std::size_t size = std::min(text.size(), form.size() - 1);
  while (size > 0 && !form.starts_with(text.substr(text.size() - size))) {
    --size;
  }
  return size;
}

}  // namespace

std::string_view Redactor::pass(std::string_view piece, bool last) {
  if (forms_.empty()) {
    return piece;
  }

  text_.erase(0, given_).append(piece);
  for (const std::string& form : forms_) {
    blank(text_, form);
  }

  given_ = text_.size();
  for (const std::string& form : forms_) {
    given_ = std::min(given_, text_.size() - (last ? 0 : begun_at_end(text_, form)));
  }
  return std::string_view(text_).substr(0, given_);
}

}  // namespace cloche::egress
