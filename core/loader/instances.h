// The plugin instances of a node, from start to stop.
#pragma once

#include <map>
#include <memory>
#include <vector>

#include "cloche/api/node.h"
#include "cloche/plugin.h"
#include "core/host/router.h"
#include "core/loader/discovery.h"

namespace cloche::core {

// Of the names of the core's own instances.
inline constexpr const char* kBuiltInPrefix = "core:";

struct Folders {
  Path config;
  Path data;
  Path cache;
  Path support;
  bool is_private = false;
};

class Instances {
 public:
  Instances(Router& router, Folders folders) : router_(&router), folders_(std::move(folders)) {}

  // Starts a part of the core, which others then call like any plugin.
  Task<> start_built_in(std::vector<std::string> interfaces, std::unique_ptr<Plugin> plugin);

  // Tries each in turn. What became of them is in statuses().
  Task<> start(std::vector<Candidate> candidates);

  // Throws if any has failed.
  void require_no_failure() const;

  Task<> announce_ready();

  // Gives all instances their new settings, or if any refuses, throws and gives none. Policies and
  // providers of secrets keep nothing of a sandbox's, so those are started anew if need be, and can
  // come and go. Returns the sections of the config that wait for a restart.
  Task<std::vector<std::string>> reload(RawJson core_settings, std::vector<Candidate> candidates);

  // In the reverse of the start order. Logs and returns the failures.
  Task<std::vector<std::string>> stop();

  [[nodiscard]] const std::vector<api::PluginStatus>& statuses() const { return statuses_; }

  // Those that would provide it and are not disabled, but do not run.
  [[nodiscard]] std::vector<std::string> missing(const std::string& interface) const;

 private:
  struct Reload;

  Task<> prepare_all(Reload& reload);
  Task<> prepare_plugin(Reload& reload, const Candidate& candidate);
  Task<> abandon(Reload& reload);
  Task<> commit(Reload& reload);
  Task<> stop_instance(Route route);
  [[nodiscard]] api::Setup setup_for(const std::string& name, RawJson settings) const;
  Task<> start_candidate(Candidate& candidate);
  Task<> start_instance(Route route, api::Setup setup);
  Task<> release(Route route);

  Router* router_;
  Folders folders_;
  std::vector<Route> running_;
  std::vector<api::PluginStatus> statuses_;
  std::vector<api::PluginStatus> fallen_;
  std::map<std::string, Candidate> configured_;  // As they were found, before any was started.
};

}  // namespace cloche::core
