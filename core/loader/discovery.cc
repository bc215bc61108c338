#include "core/loader/discovery.h"

#include <algorithm>
#include <set>

#include "cloche/error.h"
#include "core/loader/library.h"
#include "core/loader/schema_check.h"

namespace cloche::core {
namespace {

using api::PluginState;

bool contains(const std::vector<std::string>& names, const std::string& name) {
  return std::ranges::find(names, name) != names.end();
}

// Without `instance`, it goes by the name in its descriptor.
Candidate load(const Path& path, const std::optional<std::string>& instance,
               const std::vector<Candidate>& earlier) {
  Candidate candidate{.status = {.name = instance.value_or(path.stem()), .path = path},
                      .demanded = instance.has_value()};
  try {
    const cloche_plugin& plugin = load_library(path);
    candidate.plugin = &plugin;
    candidate.needs = names_in(plugin.needs);
    candidate.status.name = instance.value_or(plugin.name);
    candidate.status.version = plugin.version;
    candidate.status.provides = names_in(plugin.provides);
  } catch (const Error& error) {
    candidate.reject(PluginState::kFailed, error.what());
    return candidate;
  }

  // One file may have many instances, but a name means one instance and one file.
  for (const Candidate& other : earlier) {
    const bool twin = other.plugin != nullptr && other.plugin != candidate.plugin &&
                      std::string_view(other.plugin->name) == candidate.plugin->name;
    if (twin || other.status.name == candidate.status.name) {
      candidate.reject(
          PluginState::kFailed,
          concat("duplicate plugin ", quote(twin ? candidate.plugin->name : other.status.name),
                 ": both ", other.status.path, " and ", path, " have that name"));
    }
  }
  return candidate;
}

std::vector<Candidate> load_all(const Path& plugin_dir, const NodeConfig& config) {
  std::set<Path> files;
  std::error_code missing;
  for (const auto& entry : std::filesystem::directory_iterator(plugin_dir, missing)) {
    if (entry.path().extension() == ".so") {
      files.insert(entry.path());
    }
  }

  std::vector<Candidate> candidates;
  candidates.reserve(files.size() + config.plugins.size());
  for (const Path& file : files) {
    candidates.push_back(load(file, std::nullopt, candidates));
  }

  std::vector<std::string> installed(candidates.size());
  std::ranges::transform(candidates, installed.begin(),
                         [](const auto& one) { return one.status.name; });

  for (const auto& [name, entry] : config.plugins) {
    if (entry.library && !entry.enabled) {
      // Loading a library runs its code.
      candidates.push_back({.status = {.name = name, .path = *entry.library}});
    } else if (entry.library) {
      candidates.push_back(load(*entry.library, name, candidates));
    } else if (!contains(installed, name)) {
      candidates.push_back({.status = {.name = name}});
      candidates.back().reject(
          PluginState::kFailed,
          concat(quote("plugins." + name), " has no \"library\" and is not an installed plugin; ",
                 suggest(name, installed)));
    }
  }
  return candidates;
}

void configure(Candidate& candidate, const NodeConfig& config,
               const std::map<std::string, RawJson>& overrides) {
  const std::string& name = candidate.status.name;
  if (const auto entry = config.plugins.find(name); entry != config.plugins.end()) {
    if (!entry->second.enabled) {
      candidate.reject(PluginState::kSkipped, "it is disabled in the config");
      return;
    }
    candidate.settings = entry->second.settings;
  }
  if (const auto extra = overrides.find(name); extra != overrides.end()) {
    candidate.settings = with_overrides(candidate.settings, extra->second);
  }

  try {
    const char* schema = candidate.plugin->config_schema;
    check_against_schema(candidate.settings.text,
                         schema != nullptr ? schema : R"({"properties": {}})", "plugins." + name);
  } catch (const Error& error) {
    candidate.reject(PluginState::kFailed, error.what());
  }
}

// Two plugins that both wrap an interface do not wait for each other.
bool depends_on(const Candidate& user, const Candidate& provider) {
  return user.status.state == PluginState::kRunning &&
         provider.status.state == PluginState::kRunning &&
         std::ranges::any_of(user.needs, [&](const std::string& need) {
           const bool both_wrap =
               contains(user.status.provides, need) && contains(provider.needs, need);
           return contains(provider.status.provides, need) && !both_wrap;
         });
}

// A depth-first walk, which leaves each candidate after those that it depends on.
class StartOrder {
 public:
  explicit StartOrder(std::vector<Candidate>& candidates) : candidates_(&candidates) {
    for (Candidate& candidate : candidates) {
      visit(candidate);
    }
  }

  [[nodiscard]] std::vector<Candidate> result() const {
    std::vector<Candidate> ordered(finished_.size());
    std::ranges::transform(finished_, ordered.begin(), [](const Candidate* one) { return *one; });
    return ordered;
  }

 private:
  void visit(Candidate& candidate) {
    if (const auto again = std::ranges::find(path_, &candidate); again != path_.end()) {
      reject_cycle({again, path_.end()});
      return;
    }
    if (std::ranges::find(finished_, &candidate) != finished_.end()) {
      return;
    }

    path_.push_back(&candidate);
    for (Candidate& provider : *candidates_) {
      if (depends_on(candidate, provider)) {
        visit(provider);
      }
    }
    path_.pop_back();
    finished_.push_back(&candidate);
  }

  static void reject_cycle(std::span<Candidate*> cycle) {
    std::string chain;
    for (const Candidate* member : cycle) {
      chain += member->status.name + " -> ";
    }
    for (Candidate* member : cycle) {
      member->reject(PluginState::kFailed,
                     concat("its needs form a cycle: ", chain, cycle.front()->status.name));
    }
  }

  std::vector<Candidate>* candidates_;
  std::vector<Candidate*> path_;
  std::vector<const Candidate*> finished_;
};

}  // namespace

std::vector<Candidate> discover(const Path& plugin_dir, const NodeConfig& config,
                                const std::map<std::string, RawJson>& overrides) {
  std::vector<Candidate> candidates = load_all(plugin_dir, config);
  for (Candidate& candidate : candidates) {
    if (candidate.status.state == PluginState::kRunning) {
      configure(candidate, config, overrides);
    }
  }
  return StartOrder(candidates).result();
}

}  // namespace cloche::core
