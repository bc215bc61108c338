#include "cloche/client/route_call.h"

#include "cloche/error.h"
#include "libs/http/target.h"

namespace cloche {
namespace {

std::string segment(std::string_view text, std::string_view name) {
  if (text.empty()) {
    throw Error(Code::kInvalidArgument, concat("the ", name, " is empty"));
  }
  return http::percent_encode(text);
}

}  // namespace

void RouteCall::add(std::string_view name, std::string value) {
  if (!is_utf8(value)) {
    throw Error(Code::kInvalidArgument,
                concat(quote(value), " is not valid UTF-8; pass such bytes ",
                       "on stdin, or copy the folder that holds the name"));
  }
  values_.emplace_back(name, std::move(value));
}

void RouteCall::aim(std::string_view id, std::string_view path, bool with_query) {
  target = sandbox_target(id, path);

  std::string query;
  for (const auto& [name, value] : values_) {
    const std::string variable = concat("{", name, "}");
    if (const std::size_t place = target.find(variable); place != std::string::npos) {
      target.replace(place, variable.size(), segment(value, name));
    } else if (with_query) {
      query += concat(query.empty() ? "?" : "&", name, "=", http::percent_encode(value));
    }
  }
  target += query;
}

std::string sandbox_target(std::string_view id, std::string_view rest) {
  return concat("/v1/sandboxes/", segment(id, "sandbox's id"), rest);
}

std::string named_target(std::string_view kind, std::string_view name) {
  return concat("/v1/", kind, "/", segment(name, "name"));
}

std::string selecting(std::string_view kind, const std::map<std::string, std::string>& labels) {
  std::string target = concat("/v1/", kind, "?");
  for (const auto& [name, value] : labels) {
    target += concat("label=", http::percent_encode(concat(name, "=", value)), "&");
  }
  return target;
}

}  // namespace cloche
