#include "core/loader/schema_check.h"

#include <cmath>

#include <nlohmann/json.hpp>
#include <valijson/adapters/nlohmann_json_adapter.hpp>
#include <valijson/schema.hpp>
#include <valijson/schema_parser.hpp>
#include <valijson/validator.hpp>

#include "cloche/error.h"
#include "cloche/json_reader.h"

namespace cloche::core {
namespace {

using Json = nlohmann::json;
using Adapter = valijson::adapters::NlohmannJsonAdapter;

// The reader has the right words for a value of the wrong type, out of range, or not in an enum.
void check_kind(const Json& value, const Json& schema, const std::string& place) {
  const Json type = schema.value("type", Json());
  const Json choices = schema.value("enum", Json::array());
  const bool has_names = !choices.empty() && std::ranges::all_of(choices, &Json::is_string);

  const auto examine = [&](const JsonValue& member) {
    const auto nothing = [](const JsonValue&) {};
    if (has_names) {
      std::ignore = member.one_of(choices.get<std::vector<std::string_view>>());
    } else if (type == "string") {
      std::ignore = member.string();
    } else if (type == "integer") {
      std::ignore = member.integer();
      member.check_range(schema.value("minimum", -HUGE_VAL), schema.value("maximum", HUGE_VAL));
    } else if (type == "number") {
      std::ignore = member.number();
    } else if (type == "boolean") {
      std::ignore = member.boolean();
    } else if (type == "array") {
      member.for_each_item(nothing);
    } else if (type == "object") {
      member.for_each_member(nothing);
    }
  };
  JsonValue::parse(Json{{place, value}}.dump(), UnknownKeys::kIgnore,
                   [&](const JsonValue& holder) { holder.for_each_member(examine); });
}

// The validator would find these mistakes too, but it cannot say what was meant.
void check_shape(const Json& value, const Json& described, const Json& root,
                 const std::string& place) {
  if (!described.is_object()) {
    return;
  }
  const std::string reference = described.value("$ref", "");
  const Json& schema =
      reference.starts_with('#') ? root.at(Json::json_pointer(reference.substr(1))) : described;

  check_kind(value, schema, place);
  if (value.is_array() && schema.contains("items")) {
    for (std::size_t index = 0; index < value.size(); ++index) {
      check_shape(value[index], schema["items"], root, concat(place, "[", index, "]"));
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
    check_shape(member, properties.value(key, others), root, below);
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
    check_shape(value, root, root, place);
    check_values(value, root, place);
  } catch (const Error&) {
    throw;
  } catch (const std::exception& error) {
    throw Error(Code::kInvalidArgument, concat("its config schema is broken: ", error.what()));
  }
}

}  // namespace cloche::core
