#include "libs/recipe/repeated_keys.h"

#include <set>
#include <vector>

#include "cloche/error.h"

namespace cloche::recipe {
namespace {

// Of the string, comment or other character that `text` begins with.
std::size_t token_size(std::string_view text) {
  if (text.starts_with("//")) {
    return std::min(text.find('\n'), text.size());
  }
  if (text.starts_with("/*")) {
    return text.find("*/", 2) + 2;
  }

  std::size_t last = 0;
  if (text.starts_with('"')) {
    for (last = 1; text.at(last) != '"'; ++last) {
      last += text[last] == '\\' ? 1 : 0;
    }
  }
  return last + 1;
}

}  // namespace

void refuse_repeated_keys(std::string_view json) {
  std::vector<std::set<std::string_view>> open_objects;
  std::string_view last_string;
  while (!json.empty()) {
    const std::string_view token = json.substr(0, token_size(json));
    json.remove_prefix(token.size());

    if (token.starts_with('"')) {
      last_string = token.substr(1, token.size() - 2);
    } else if (token == "{") {
      open_objects.emplace_back();
    } else if (token == "}") {
      open_objects.pop_back();
    } else if (token == ":" && !open_objects.back().insert(last_string).second) {
      throw Error(Code::kInvalidArgument,
                  concat("the key ", quote(last_string), " is given twice"));
    }
  }
}

}  // namespace cloche::recipe
