#include "plugins/transports/e2b/request.h"

#include <algorithm>

namespace cloche::e2b {

std::optional<std::string> Request::parameter(std::string_view name) const {
  for (const auto& [key, value] : target.query) {
    if (key == name && !value.empty()) {
      return value;
    }
  }
  return std::nullopt;
}

std::optional<std::int64_t> Request::integer_parameter(std::string_view name) const {
  const std::optional<std::string> text = parameter(name);
  const std::optional<std::int64_t> number = parse_integer(text.value_or(""));
  if (text && !number) {
    throw Error(Code::kInvalidArgument,
                concat(quote(name), " must be a whole number, not ", quote(*text)));
  }
  return number;
}

std::string Request::media_type() const {
  const std::string value = head().field("content-type").value_or("");
  return lower_case(std::string(trim(std::string_view(value).substr(0, value.find(';')))));
}

bool Request::is(std::string_view method, std::string_view path) const {
  const auto fits = [](std::string_view pattern, std::string_view segment) {
    return pattern == "*" || pattern == segment;
  };
  return head().method == method && std::ranges::equal(split(path, "/"), target.segments, fits);
}

void Request::throw_no_route() const {
  throw Error(Code::kNotFound, concat("there is no route ", head().method, " ",
                                      quote("/" + join(target.segments, "/"))));
}

Task<> send_json(http::Exchange& exchange, int status, std::string_view json, http::Fields fields) {
  fields.emplace_back("Content-Type", "application/json");
  return exchange.respond(status, std::move(fields), json);
}

Task<> send_nothing(http::Exchange& exchange) {
  return exchange.respond(http::kNoContent, {}, "");
}

}  // namespace cloche::e2b
