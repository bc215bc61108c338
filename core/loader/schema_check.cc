#include "core/loader/schema_check.h"

#include <nlohmann/json.hpp>
#include <valijson/adapters/nlohmann_json_adapter.hpp>
#include <valijson/schema.hpp>
#include <valijson/schema_parser.hpp>
#include <valijson/validator.hpp>

#include "cloche/error.h"

namespace cloche::core {
namespace {

using Json = nlohmann::json;
using Adapter = valijson::adapters::NlohmannJsonAdapter;

// The validator would find unknown keys too, but it cannot suggest the one that was meant.
void check_keys(const Json& value, const Json& described, const Json& root,
                const std::string& place) {
  if (!described.is_object()) {
    return;
  }
  const std::string reference = described.value("$ref", "");
  const Json& schema =
      reference.starts_with('#') ? root.at(Json::json_pointer(reference.substr(1))) : described;

  if (value.is_array() && schema.contains("items")) {
    for (std::size_t index = 0; index < value.size(); ++index) {
      check_keys(value[index], schema["items"], root, concat(place, "[", index, "]"));
    }
  }
  if (!value.is_object()) {
    return;
  }

  const Json properties = schema.value("properties", Json::object());
  const Json others = schema.value("additionalProperties", Json(!schema.contains("properties")));
  for (const auto& [key, member] : value.items()) {
    const std::string below = concat(place, ".", key);
    if (!properties.contains(key) && others == false && !schema.contains("patternProperties")) {
      std::vector<std::string> known;
      for (const auto& property : properties.items()) {
        known.push_back(property.key());
      }
      if (&described == &root) {
        known.insert(known.end(), {"enabled", "library"});
      }
      throw Error(Code::kInvalidArgument,
                  concat(quote(below), " is not a known key; ", suggest(key, known)));
    }
    check_keys(member, properties.value(key, others), root, below);
  }
}

// The validator's path is like {"<root>", "[pools]", "[0]"}.
std::string place_of(const valijson::ValidationResults::Error& error, std::string place) {
  for (const std::string& step : std::span(error.context).subspan(1)) {
    const std::string name = step.substr(1, step.size() - 2);
    place += parse_integer(name) ? step : "." + name;
  }
  return place;
}

void check_values(const Json& value, const Json& schema, const std::string& place) {
  valijson::Schema compiled;
  valijson::SchemaParser().populateSchema(Adapter(schema), compiled);

  valijson::ValidationResults results;
  if (!valijson::Validator().validate(compiled, Adapter(value), &results)) {
    // The first is the innermost, and the rest only repeat it.
    const valijson::ValidationResults::Error& error = *results.begin();
    throw Error(Code::kInvalidArgument,
                concat(quote(place_of(error, place)), " is not valid: ", error.description));
  }
}

}  // namespace

void check_against_schema(std::string_view settings, std::string_view schema,
                          const std::string& place) {
  try {
    const Json value = Json::parse(settings);
    const Json root = Json::parse(schema);
    check_keys(value, root, root, place);
    check_values(value, root, place);
  } catch (const Error&) {
    throw;
  } catch (const std::exception& error) {
    throw Error(Code::kInvalidArgument, concat("its config schema is broken: ", error.what()));
  }
}

}  // namespace cloche::core
