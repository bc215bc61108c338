// What the names of images mean. In the cache's images/v1, beside the folders of store.h, are three
// of links:
//
//   names/   what the operator has imported or built; these come first, and are never collected
//   built/   what the shipped recipes have made
//   pulled/  what creates have pulled; each counts only while its registry is allowed
#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "plugins/images/local/recipes.h"
#include "plugins/images/local/registries.h"

namespace cloche::images {

// Without a digest, which is in hex, the image has yet to be built or pulled.
struct Meaning {
  std::string name;
  api::ImageOrigin origin = api::ImageOrigin::kUnnamed;
  std::optional<std::string> digest;
};

class Meanings {
 public:
  Meanings(const Path& root, const Store& store, const Recipes& recipes,
           const Registries& registries)
      : named_(root / "names"),
        pulled_(root / "pulled"),
        store_(&store),
        recipes_(&recipes),
        registries_(&registries) {}

  [[nodiscard]] std::optional<Meaning> find(const std::string& name) const;
  [[nodiscard]] Meaning require(const std::string& name, Code code) const;

  // As a listing has it, whether or not this node may pull it.
  [[nodiscard]] Meaning require_listed(const std::string& name) const;

  [[nodiscard]] bool is_there(const Meaning& meaning) const;
  [[nodiscard]] std::vector<Meaning> all() const;

  // The digests of the images that no name leads to.
  [[nodiscard]] std::set<std::string> unnamed() const;

  [[nodiscard]] api::ImageInfo describe(const Meaning& meaning) const;
  [[nodiscard]] api::ImageInfo give_name(const std::string& name, const Held& image) const;
  void note_pulled(const std::string& name, const Held& image) const;
  void forget(const Meaning& meaning) const;

 private:
  Names named_;
  Names pulled_;
  const Store* store_;
  const Recipes* recipes_;
  const Registries* registries_;
};

// A digest as the API writes it.
std::string with_prefix(const std::string& hex);

}  // namespace cloche::images
