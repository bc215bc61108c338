#include "plugins/transports/http/parameters.h"

#include <algorithm>

namespace cloche::http_api {
namespace {

using Type = Parameter::Type;

void write_value(JsonWriter& out, Type type, const std::string& text) {
  if (const auto number = parse_integer(text); number && type == Type::kInteger) {
    out.integer(*number);
  } else if (type == Type::kBoolean && (text == "true" || text == "false")) {
    out.literal(text);
  } else {
    out.string(text);
  }
}

[[noreturn]] void refuse(std::string_view name, std::string_view complaint) {
  throw Error(Code::kInvalidArgument, concat("the query parameter ", quote(name), " ", complaint));
}

}  // namespace

std::string to_json(const Request& request, const Parameters& parameters) {
  http::Fields given = request.variables;
  given.insert(given.end(), request.query.begin(), request.query.end());

  JsonWriter out;
  out.open('{');
  for (const Parameter& parameter : parameters) {
    const bool is_list = parameter.type == Type::kList;
    if (std::ranges::count(given, parameter.name, &http::Fields::value_type::first) == 0) {
      continue;
    }

    out.plain_key(parameter.name);
    if (is_list) {
      out.open('[');
    }
    for (const auto& [name, value] : given) {
      if (name == parameter.name) {
        write_value(out, parameter.type, value);
      }
    }
    if (is_list) {
      out.close(']');
    }
  }
  out.close('}');
  return out.take();
}

void check_query(const http::Fields& query, const Parameters& known) {
  for (const auto& [name, value] : query) {
    if (std::ranges::find(known, name, &Parameter::name) == known.end()) {
      std::vector<std::string> names;
      for (const Parameter& parameter : known) {
        names.emplace_back(parameter.name);
      }
      throw Error(
          Code::kInvalidArgument,
          concat(quote(name), " is not a query parameter of this route; ", suggest(name, names)));
    }
    if (!is_utf8(value)) {
      refuse(name, "is not valid UTF-8");
    }
  }

  for (const Parameter& parameter : known) {
    const auto count = std::ranges::count(query, parameter.name, &http::Fields::value_type::first);
    if (count == 0 && parameter.required) {
      refuse(parameter.name, concat("is missing; add ?", parameter.name, "="));
    }
    if (count > 1 && parameter.type != Type::kList) {
      refuse(parameter.name, "is given more than once");
    }
  }
}

}  // namespace cloche::http_api
