// One request, as the handlers see it.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "libs/http/exchange.h"
#include "libs/http/target.h"
#include "plugins/transports/e2b/box.h"

namespace cloche::e2b {

inline constexpr int kOk = 200;
inline constexpr int kCreated = 201;

struct Site;

struct Request {
  http::Exchange& exchange;
  Site& site;
  http::Target target;

  [[nodiscard]] const http::Head& head() const { return exchange.request(); }

  // An empty value counts as none.
  [[nodiscard]] std::optional<std::string> parameter(std::string_view name) const;

  // Throws kInvalidArgument for anything else.
  [[nodiscard]] std::optional<std::int64_t> integer_parameter(std::string_view name) const;

  // In lower case, and without its parameters.
  [[nodiscard]] std::string media_type() const;

  // `path` is like "sandboxes/*/pause", where * stands for any one segment.
  [[nodiscard]] bool is(std::string_view method, std::string_view path) const;

  // Throws kNotFound.
  [[noreturn]] void throw_no_route() const;
};

// A request for a sandbox that runs, from someone who may work in it.
struct Visit {
  Request& request;
  Box box;
};

Task<> send_json(http::Exchange& exchange, int status, std::string_view json,
                 http::Fields fields = http::Fields());

Task<> send_nothing(http::Exchange& exchange);

}  // namespace cloche::e2b
