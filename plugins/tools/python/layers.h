// The cache of what builders make: fetched interpreters, and virtual environments.
//
//   python/v1/KEY/layer.json   a LayerManifest
//   python/v1/KEY/tree/        what a sandbox sees at /opt/cloche/KEY, where it was also built
//   python/v1/KEY/tree.erofs   instead, in an entry that holds another's tree for microVMs
//
// Past its size bound, the entries that were used longest ago go. Whoever uses one holds a shared
// lock on its manifest, which keeps it from all nodes' evictions.
#pragma once

#include <functional>
#include <memory>
#include <string>

#include "cloche/api/plugin.h"
#include "cloche/files.h"
#include "cloche/tools/box.h"

namespace cloche::python {

struct Layer {
  [[nodiscard]] Path tree() const { return folder / "tree"; }
  [[nodiscard]] Path erofs() const { return folder / "tree.erofs"; }
  [[nodiscard]] std::string target() const;

  Path folder;
  std::string id;
  Fd lock;
};

using LayerPtr = std::shared_ptr<const Layer>;

class Layers {
 public:
  // Makes the content of a layer that is still a draft.
  using Fill = std::function<Task<>(const Layer& draft)>;

  Layers(const api::Setup& setup, std::int64_t max_bytes);

  // `recipe` is all that the content depends on. One caller at a time, on any node, runs `fill`.
  [[nodiscard]] Task<LayerPtr> obtain(std::string recipe, Fill fill) const;

  [[nodiscard]] Task<LayerPtr> packed(LayerPtr layer) const;

  // Copy the layer's target out of a builder, and into a sandbox that can no longer mount it.
  [[nodiscard]] Task<> pull(const tools::Box& box, const Layer& draft) const;
  [[nodiscard]] Task<> push(const tools::Box& box, const Layer& layer) const;

 private:
  [[nodiscard]] Task<LayerPtr> make(Path entry, const Fill& fill) const;
  void seal(const Path& folder) const;
  void evict() const;

  Path root_;
  Path tar_program_;
  std::int64_t max_bytes_;
};

}  // namespace cloche::python
