// The tools of all providers, and who may see which.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "cloche/api/toolbox.h"
#include "cloche/error.h"
#include "cloche/task.h"

namespace cloche::toolbox {

struct Listing {
  // The result that tells a model of a failure.
  [[nodiscard]] api::ToolResult result_for(const Error& error) const;

  std::string provider;
  api::Tool tool;
  bool admits_errors = true;  // Whether {"error": ...} fits its output schema.
};

struct Audience {
  [[nodiscard]] bool sees(const api::Tool& tool) const;

  const api::ToolClient* client;
  const std::vector<std::string>* toolsets;  // Empty is all.
};

class Catalogue {
 public:
  // Throws if a tool is malformed, or two have one name.
  Task<> gather();

  [[nodiscard]] std::vector<api::Tool> list(Audience audience) const;

  // Throws kNotFound, for a hidden tool as for one that does not exist.
  [[nodiscard]] const Listing& find(const std::string& name, Audience audience) const;

  [[nodiscard]] std::set<std::string> providers(Audience audience) const;

  void require_toolsets(const std::vector<std::string>& names) const;

 private:
  void add(const std::string& provider, api::Tool tool);

  std::vector<Listing> listings_;
};

}  // namespace cloche::toolbox
