#include "plugins/tools/python/needs.h"

#include <algorithm>

#include "cloche/error.h"
#include "plugins/tools/python/metadata.h"

namespace cloche::python {
namespace {

constexpr std::size_t kMaxRequirements = 256;

std::vector<Requirement> merged(std::vector<Requirement> own, std::vector<Requirement> given) {
  if (own.size() > kMaxRequirements || given.size() > kMaxRequirements) {
    throw Error(Code::kInvalidArgument,
                concat("there are more than ", kMaxRequirements, " dependencies"));
  }

  std::erase_if(own, [&given](const Requirement& one) {
    return std::ranges::count(given, one.name, &Requirement::name) > 0;
  });
  std::ranges::move(given, std::back_inserter(own));
  return own;
}

// Each is one argument, so that no value can be taken for an option.
std::vector<std::string> options_for(const Metadata& metadata, const Config& config) {
  const bool names_index =
      metadata.default_index || !metadata.indexes.empty() || !metadata.find_links.empty();
  if (names_index && !config.allow_script_indexes) {
    throw Error(Code::kPermissionDenied,
                "the script's metadata names a package index; take that out of tool.uv" +
                    how_to_consent("allow_script_indexes"));
  }

  std::vector<std::string> options;
  if (const auto index = metadata.default_index ? metadata.default_index : config.index_url) {
    options.push_back("--default-index=" + *index);
  }
  for (const std::string& index : metadata.indexes) {
    options.push_back("--index=" + index);
  }
  for (const std::string& links : metadata.find_links) {
    options.push_back("--find-links=" + links);
  }
  if (metadata.exclude_newer) {
    options.push_back("--exclude-newer=" + *metadata.exclude_newer);
  }
  if (!config.allow_source_builds) {
    options.emplace_back("--only-binary=:all:");
  }
  return options;
}

}  // namespace

Needs Needs::of(std::string_view script, const std::optional<RawJson>& dependencies,
                const Config& config) {
  Metadata metadata = Metadata::read(script);
  std::vector<Requirement> given;
  if (dependencies) {
    given = parse_dependencies(*dependencies);
  }

  std::set<std::string> texts;
  for (const Requirement& one : merged(std::move(metadata.requirements), std::move(given))) {
    if (!one.url.empty() && !config.allow_url_requirements) {
      throw Error(Code::kPermissionDenied,
                  concat("the dependency ", quote(one.name), " has a URL; ask for it by name alone",
                         how_to_consent("allow_url_requirements")));
    }
    texts.insert(one.text());
  }

  return {.requires_python = metadata.requires_python,
          .requirements = {texts.begin(), texts.end()},
          .uv_options = options_for(metadata, config),
          .warnings = metadata.warnings};
}

std::string how_to_consent(std::string key) {
  const std::string setting = "plugins.python." + key;
  std::ranges::replace(key, '_', '-');
  return concat(", or have the operator consent with `cloche mcp --", key, "` or ", setting);
}

}  // namespace cloche::python
