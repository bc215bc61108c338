#include "core/loader/config_file.h"

#include <set>

#include <nlohmann/json.hpp>

#include "cloche/error.h"

namespace cloche::core {
namespace {

using Json = nlohmann::json;

[[noreturn]] void refuse(const std::string& message) {
  throw Error(Code::kInvalidArgument, message);
}

// The parser's complaint is "[an internal number] where and what; last read: raw bytes".
std::string explain(std::string_view complaint) {
  const auto has = [complaint](std::string_view words) {
    return complaint.find(words) != std::string_view::npos;
  };
  const bool after_comma = has("unexpected '}'; expected string literal") ||
                           has("unexpected ']'; expected '[', '{', or a literal");

  const std::string_view rest = complaint.substr(complaint.find("] ") + 2);
  return concat(rest.substr(0, rest.find("; last read")),
                after_comma ? "; remove the trailing comma" : "",
                has("UTF-8") ? "; save the file as UTF-8" : "");
}

// Nothing but space, comments and a byte order mark.
bool is_blank(const std::string& text) {
  return Json::accept(text + "\n{}", true);
}

Json parse(const std::string& text) {
  if (text.find('\0') != std::string::npos) {
    refuse("the file has NUL bytes, as UTF-16 does; save it as UTF-8");
  }

  // The parser alone would let the second of two equal keys silently win.
  std::vector<std::set<std::string>> open_objects;
  const auto check_event = [&open_objects](int depth, Json::parse_event_t event, const Json& item) {
    if (depth > kMaxJsonDepth) {
      refuse(concat("the file nests deeper than ", kMaxJsonDepth, " levels"));
    }
    if (event == Json::parse_event_t::object_start) {
      open_objects.emplace_back();
    } else if (event == Json::parse_event_t::object_end) {
      open_objects.pop_back();
    } else if (event == Json::parse_event_t::key && !open_objects.back().insert(item).second) {
      refuse(concat("duplicate key ", item.dump()));
    }
    return true;
  };

  try {
    return is_blank(text) ? Json::object() : Json::parse(text, check_event, true, true);
  } catch (const Json::parse_error& error) {
    refuse(explain(error.what()));
  }
}

PluginConfig split_entry(const std::string& name, Json entry, const Path& folder) {
  const auto take = [&](const char* key, Json::value_t type, std::string_view expected) {
    Json value = entry.value(key, Json());
    if (!value.is_null() && value.type() != type) {
      refuse(concat(quote(concat("plugins.", name, ".", key)), " must be ", expected));
    }
    entry.erase(key);
    return value;
  };

  if (!entry.is_object()) {
    refuse(concat(quote("plugins." + name), " must be an object"));
  }
  if (name.empty() ||
      name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-_") != std::string::npos) {
    refuse(concat("the plugin name ", quote(name), " must be lower-case letters, digits, - and _"));
  }

  PluginConfig plugin;
  if (const Json library = take("library", Json::value_t::string, "a path"); !library.is_null()) {
    plugin.library = (folder / library.get<std::string>()).lexically_normal();
  }
  plugin.enabled = take("enabled", Json::value_t::boolean, "true or false") != false;
  plugin.settings.text = entry.dump();
  return plugin;
}

}  // namespace

NodeConfig read_config(const std::optional<Path>& file) {
  if (!file) {
    return {.folder = std::filesystem::current_path()};
  }

  try {
    const std::string text = read_file(*file);
    const Json document = parse(text);
    if (!document.is_object()) {
      refuse("the file must hold a JSON object");
    }

    NodeConfig config{.core = decode<Config>(document.dump(), UnknownKeys::kRefuse),
                      .folder = std::filesystem::absolute(*file).parent_path(),
                      .is_blank = is_blank(text)};
    for (const auto& [name, entry] : config.core.plugins) {
      config.plugins[name] = split_entry(name, Json::parse(entry.text), config.folder);
    }
    return config;
  } catch (...) {
    refuse(concat("config ", *file, ": ", Error::current().what()));
  }
}

RawJson with_overrides(const RawJson& settings, const RawJson& overrides) {
  Json merged = Json::parse(settings.text);
  merged.update(Json::parse(overrides.text));
  return {.text = merged.dump()};
}

}  // namespace cloche::core
