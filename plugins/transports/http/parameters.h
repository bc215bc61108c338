// Reads a method's arguments from a route's {parameters} and query, by the fields of their struct.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "plugins/transports/http/request.h"

namespace cloche::http_api {

struct Parameter {
  enum class Type : std::uint8_t { kText, kInteger, kBoolean, kList };

  std::string_view name;
  Type type = Type::kText;
  bool required = false;
};

using Parameters = std::vector<Parameter>;

template <class Member>
constexpr Parameter::Type type_of() {
  if constexpr (json_detail::kIs<Member, std::optional>) {
    return type_of<typename Member::value_type>();
  } else if constexpr (json_detail::kIs<Member, std::vector>) {
    return Parameter::Type::kList;
  } else if constexpr (std::is_same_v<Member, bool>) {
    return Parameter::Type::kBoolean;
  } else {
    return std::is_arithmetic_v<Member> ? Parameter::Type::kInteger : Parameter::Type::kText;
  }
}

template <class Arguments>
Parameters parameters_of() {
  Parameters parameters;
  const Arguments sample;
  Arguments::fields(sample, [&parameters]<class Member>(const Field& field, const Member&) {
    parameters.push_back(
        {.name = field.name, .type = type_of<Member>(), .required = field.required});
  });
  return parameters;
}

// A value that is not of its type stays a string, so that decoding it names the mistake.
std::string to_json(const Request& request, const Parameters& parameters);

template <class Arguments>
Arguments read_parameters(const Request& request) {
  return decode<Arguments>(to_json(request, parameters_of<Arguments>()));
}

// Refuses unknown names, since a misspelt selector must not quietly select everything.
void check_query(const http::Fields& query, const Parameters& known);

}  // namespace cloche::http_api
