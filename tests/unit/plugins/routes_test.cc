// The server's own table of routes against the document that it serves.
#include "plugins/transports/http/routes.h"

#include <map>
#include <set>

#include <nlohmann/json.hpp>

#include "tests/unit/support.h"

namespace cloche::http_api {
namespace {

// By "VERB PATH", its query parameters. A required one ends in "!".
using Operations = std::map<std::string, std::set<std::string>>;

Operations served() {
  Operations operations{{"GET /healthz", {}}};
  for (const Route& route : all_routes()) {
    auto& names = operations[concat(route.verb, " ", route.pattern)];
    for (const Parameter& parameter : route.query) {
      names.insert(concat(parameter.name, parameter.required ? "!" : ""));
    }
  }
  return operations;
}

Operations documented() {
  using Json = nlohmann::json;
  const Json document = Json::parse(read_file(CLOCHE_OPENAPI));
  const std::map<std::string, std::string> verbs{
      {"get", "GET"}, {"put", "PUT"}, {"post", "POST"}, {"patch", "PATCH"}, {"delete", "DELETE"}};

  Operations operations;
  for (const auto& [path, item] : document.at("paths").items()) {
    for (const auto& [key, verb] : verbs) {
      if (!item.contains(key)) {
        continue;
      }

      auto& names = operations[concat(verb, " ", path)];
      for (Json parameter : item.at(key).value("parameters", Json::array())) {
        if (parameter.contains("$ref")) {
          parameter = document.at(Json::json_pointer(parameter.value("$ref", "").substr(1)));
        }
        if (parameter.at("in") == "query") {
          names.insert(parameter.value("name", "") +
                       (parameter.value("required", false) ? "!" : ""));
        }
      }
    }
  }
  return operations;
}

TEST(Routes, TheDocumentHasEachRouteWithItsQueryAndNoOther) {
  EXPECT_THAT(documented(), testing::ContainerEq(served()));
}

}  // namespace
}  // namespace cloche::http_api
