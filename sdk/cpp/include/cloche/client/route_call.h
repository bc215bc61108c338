// Turns one of cloche/routes.h and its arguments into an HTTP request.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "cloche/routes.h"

namespace cloche {

class RouteCall {
 public:
  // Throws kInvalidArgument for text that is not UTF-8. JSON would quietly replace those bytes, and
  // another command would run, or another file be written, than was asked for.
  template <class Arguments, class Reply>
  RouteCall(std::string_view id, const api::routes::Route<Arguments, Reply>& route,
            Arguments arguments)
      : verb(route.verb) {
    Arguments::fields(arguments, [this](const Field& field, const auto& member) {
      this->collect(field.name, member);
    });
    aim(id, route.path, !api::routes::has_body(route.shape));

    if (api::routes::has_body(route.shape)) {
      if constexpr (requires { arguments.process_id; }) {
        arguments.process_id.clear();
      }
      body = encode(arguments);
    }
  }

  std::string_view verb;
  std::string target;
  std::string body;

 private:
  template <class Member>
  void collect(std::string_view name, const Member& member) {
    if constexpr (json_detail::kIs<Member, std::optional>) {
      if (member) {
        collect(name, *member);
      }
    } else if constexpr (json_detail::kIs<Member, std::vector> ||
                         json_detail::kIs<Member, std::map>) {
      for (const auto& item : member) {
        collect(name, item);
      }
    } else if constexpr (json_detail::kIs<Member, std::pair>) {
      add(name, concat(member.first, "=", member.second));
    } else if constexpr (std::is_enum_v<Member>) {
      add(name, std::string(name_of(member)));
    } else if constexpr (std::is_same_v<Member, std::string>) {
      add(name, member);
    } else {
      add(name, encode(member));
    }
  }

  void add(std::string_view name, std::string value);
  void aim(std::string_view id, std::string_view path, bool with_query);

  std::vector<std::pair<std::string_view, std::string>> values_;
};

// "/v1/sandboxes/ID" and then `rest`.
std::string sandbox_target(std::string_view id, std::string_view rest = "");

// "/v1/KIND/NAME".
std::string named_target(std::string_view kind, std::string_view name);

// "/v1/KIND?", and a query that selects by those labels, ready for one more parameter.
std::string selecting(std::string_view kind, const std::map<std::string, std::string>& labels);

}  // namespace cloche
