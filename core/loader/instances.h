// The plugin instances of a node, from start to stop.
#pragma once

#include <memory>
#include <vector>

#include "cloche/api/node.h"
#include "cloche/plugin.h"
#include "core/host/router.h"
#include "core/loader/discovery.h"

namespace cloche::core {

struct Folders {
  Path config;
  Path data;
  Path cache;
  Path support;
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

  // In the reverse of the start order. Logs and returns the failures.
  Task<std::vector<std::string>> stop();

  [[nodiscard]] const std::vector<api::PluginStatus>& statuses() const { return statuses_; }

  // Those that would provide it and are not disabled, but do not run.
  [[nodiscard]] std::vector<std::string> missing(const std::string& interface) const;

 private:
  Task<> start_candidate(Candidate& candidate);
  Task<> start_instance(Route route, RawJson settings);
  Task<> release(Route route);

  Router* router_;
  Folders folders_;
  std::vector<Route> running_;
  std::vector<api::PluginStatus> statuses_;
  std::vector<api::PluginStatus> fallen_;
};

}  // namespace cloche::core
