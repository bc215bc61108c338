#include "plugins/transports/e2b/templates.h"

#include "cloche/call.h"
#include "plugins/transports/e2b/errors.h"

namespace cloche::e2b {
namespace {

std::optional<Template> known_template(const std::string& name, const Config& config) {
  if (const auto own = config.templates.find(name); own != config.templates.end()) {
    return own->second;
  }
  if (name == "base") {
    return Template();
  }
  if (name == "code-interpreter-v1") {
    return Template{.image = "python"};
  }
  return std::nullopt;
}

// A snapshot brings its own backend.
api::SandboxSpec spec_of(const Template& known, const Config& config) {
  return {.image = known.image,
          .backend = known.backend || known.template_name ? known.backend : config.backend,
          .cpus = known.cpus,
          .memory_mb = known.memory_mb,
          .disk_mb = known.disk_mb,
          .template_name = known.template_name};
}

}  // namespace

Task<api::SandboxSpec> spec_for_template(api::Caller caller, std::string name,
                                         const Config& config) {
  const api::NamedCall named{.caller = std::move(caller),
                             .name = without_default_tag(std::move(name))};
  if (const std::optional<Template> known = known_template(named.name, config)) {
    co_return spec_of(*known, config);
  }

  const std::optional<api::Checkpoint> stored = co_await find_template(named);
  if (stored) {
    co_return api::SandboxSpec{.template_name = named.name};
  }

  const std::optional<api::Checkpoint> checkpoint =
      co_await unless<Code::kNotFound>(call(api::checkpoints::kGet, named));
  if (checkpoint) {
    co_return api::SandboxSpec{.checkpoint = checkpoint->id};
  }
  co_return api::SandboxSpec{.image = named.name, .backend = config.backend};
}

std::string without_default_tag(std::string name) {
  constexpr std::string_view kTag = ":default";
  if (name.ends_with(kTag)) {
    name.resize(name.size() - kTag.size());
  }
  return name;
}

// An image's name may be none that a template could have.
Task<std::optional<api::Checkpoint>> find_template(api::NamedCall named) {
  return unless<Code::kNotFound, Code::kInvalidArgument>(
      call(api::checkpoints::kGetTemplate, named));
}

}  // namespace cloche::e2b
