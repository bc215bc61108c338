#include "plugins/tools/toolbox/catalogue.h"

#include <algorithm>

#include "cloche/api/http.h"
#include "cloche/call.h"
#include "cloche/tools/content.h"

namespace cloche::toolbox {
namespace {

using Members = std::map<std::string, RawJson>;

// What model APIs take as a function's name.
constexpr std::size_t kMaxNameBytes = 64;
constexpr const char* kNameLetters =
    "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-";

constexpr const char* kErrorSchema =
    R"({"type": "object", "description": "Alone, if the call failed.", "required": ["code", )"
    R"("message"], "properties": {"code": {"type": "string"}, "message": {"type": "string"}, )"
    R"("retryable": {"type": "boolean"}}})";

// Clients check even a failed call's result against the schema. So a plain schema is widened to
// admit {"error": ...}, and false is returned for any other.
bool admit_errors(RawJson& output_schema) {
  auto schema = decode<Members>(output_schema.text);
  const bool is_plain = std::ranges::all_of(schema, [](const auto& member) {
    const std::string& key = member.first;
    return key == "type" || key == "properties" || key == "required" || key == "description" ||
           key == "title" || key == "additionalProperties" || key == "$defs" || key == "$schema";
  });

  auto properties = decode<Members>(schema["properties"].text);
  if (!is_plain || !properties.emplace("error", RawJson{.text = kErrorSchema}).second) {
    return false;
  }

  schema["properties"].text = encode(properties);
  if (const auto required = schema.extract("required")) {
    schema["anyOf"].text =
        concat(R"([{"required": )", required.mapped().text, R"(}, {"required": ["error"]}])");
  }
  output_schema.text = encode(schema);
  return true;
}

bool describes_object(const RawJson& schema) {
  return schema.text.starts_with('{') && decode<Members>(schema.text)["type"].text == "\"object\"";
}

}  // namespace

api::ToolResult Listing::result_for(const Error& error) const {
  const api::ErrorBody body{.error = failure_of(error)};
  return {.content = {tools::text_content(concat("Error (", body.error.code, "): ", error.what()))},
          .structured = admits_errors ? std::optional(RawJson{.text = encode(body)}) : std::nullopt,
          .is_error = true};
}

bool Audience::sees(const api::Tool& tool) const {
  if (tool.operator_only) {
    return client->caller.admin && !client->agent;
  }
  return !client->agent || toolsets->empty() || std::ranges::count(*toolsets, tool.toolset) > 0;
}

Task<> Catalogue::gather() {
  const std::vector<std::string> providers = co_await providers_of(api::tools::kInterface);
  for (const std::string& provider : providers) {
    try {
      api::Tools offer = co_await call(provider, api::tools::kList, kNothing);
      for (api::Tool& tool : offer.tools) {
        add(provider, std::move(tool));
      }
    } catch (const Error& error) {
      throw Error(error.code(), concat("cannot take the tools of the plugin ", quote(provider),
                                       ": ", error.what()));
    }
  }
}

void Catalogue::add(const std::string& provider, api::Tool tool) {
  const auto refuse = [&tool](std::string_view cause) {
    throw Error(Code::kInvalidArgument, concat(quote(tool.name), " ", cause));
  };
  if (tool.name.empty() || tool.name.size() > kMaxNameBytes ||
      tool.name.find_first_not_of(kNameLetters) != std::string::npos) {
    refuse(concat("must be 1 to ", kMaxNameBytes, " letters, digits, _ and -"));
  }
  if (!describes_object(tool.input_schema) ||
      (tool.output_schema && !describes_object(*tool.output_schema))) {
    refuse(R"(needs "type": "object" in its schemas)");
  }
  for (const Listing& other : listings_) {
    if (other.tool.name == tool.name) {
      refuse(concat("is also a tool of ", quote(other.provider), "; disable one of them"));
    }
  }

  tool.toolset = tool.toolset.value_or(provider);
  const bool admits_errors = !tool.output_schema || admit_errors(*tool.output_schema);
  listings_.push_back(
      {.provider = provider, .tool = std::move(tool), .admits_errors = admits_errors});
}

std::vector<api::Tool> Catalogue::list(Audience audience) const {
  std::vector<api::Tool> tools;
  for (const Listing& listing : listings_) {
    if (audience.sees(listing.tool)) {
      tools.push_back(listing.tool);
    }
  }
  return tools;
}

const Listing& Catalogue::find(const std::string& name, Audience audience) const {
  std::vector<std::string> known;
  for (const Listing& listing : listings_) {
    if (audience.sees(listing.tool)) {
      if (listing.tool.name == name) {
        return listing;
      }
      known.push_back(listing.tool.name);
    }
  }
  throw Error(Code::kNotFound,
              concat("there is no tool ", quote(name), "; ", suggest(name, known)));
}

std::set<std::string> Catalogue::providers(Audience audience) const {
  std::set<std::string> names;
  for (const Listing& listing : listings_) {
    if (audience.sees(listing.tool)) {
      names.insert(listing.provider);
    }
  }
  return names;
}

void Catalogue::require_toolsets(const std::vector<std::string>& names) const {
  std::set<std::string> known;
  for (const Listing& listing : listings_) {
    if (!listing.tool.operator_only) {
      known.insert(listing.tool.toolset.value());
    }
  }

  for (const std::string& name : names) {
    if (!known.contains(name)) {
      throw Error(Code::kInvalidArgument,
                  concat("there is no toolset ", quote(name), "; ",
                         suggest(name, std::vector(known.begin(), known.end()))));
    }
  }
}

}  // namespace cloche::toolbox
