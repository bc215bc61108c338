// The images that Cloche ships, which are built on first use. A recipe's folder has either a
// program `build` that makes the image on the host, or a recipe.json that a sandbox carries out.
#pragma once

#include <map>
#include <string>

#include "cloche/tools/box.h"
#include "libs/recipe/recipe.h"
#include "plugins/images/local/names.h"
#include "plugins/images/local/store.h"

namespace cloche::images {

class Recipes {
 public:
  // `links` are named NAME-DIGEST after the recipe, so that a changed one builds anew.
  Recipes(const Path& folder, Names links, Store& store);

  [[nodiscard]] bool has(const std::string& name) const { return keys_.contains(name); }
  [[nodiscard]] std::vector<std::string> names() const;

  // The digest of what it made, in hex. The image may have gone.
  [[nodiscard]] std::optional<std::string> find(const std::string& name) const;
  void forget(const std::string& name) const { links_.erase(keys_.at(name)); }

  // Does nothing if another node has done it meanwhile. Throws kImageUnavailable.
  Task<> build(std::string name);

 private:
  Task<Held> build_on_host(std::string name, Path draft, int lock);
  Task<Held> build_in_sandbox(recipe::Plan plan);
  Task<Held> carry_out(const recipe::Plan& plan, const tools::Box& box);

  Path folder_;
  Names links_;
  Store* store_;
  std::map<std::string, std::string> keys_;
};

// Makes an image of a sandbox's files. `changes` are laid over the config of the sandbox's image.
Task<Held> commit_sandbox(Store& store, tools::Box box, api::ImageSpec changes);

}  // namespace cloche::images
