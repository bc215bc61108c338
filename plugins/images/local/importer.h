// Brings OCI images into the store. Each way learns the digest as cheaply as it can, and does no
// more if the store has that image.
#pragma once

#include "libs/engine/engine.h"
#include "plugins/images/local/registries.h"
#include "plugins/images/local/store.h"

namespace cloche::images {

class Importer {
 public:
  Importer(Store& store, const Registries& registries, const Config& config)
      : store_(&store), registries_(&registries), config_(&config) {}

  Task<Held> from_registry(oci::Reference reference);
  Task<Held> from_engine(std::string name);

  // `source` does not block, and lasts as long as the task.
  Task<Held> from_archive(int source, std::string tag);

 private:
  Task<Held> unpack_known(std::string digest, std::function<Task<>(Path source)> fetch);
  Task<Held> unpack_archive(Path scratch, int source, std::string tag);
  Task<> save_from_engine(engine::Engine engine, std::string name, Path file);

  Store* store_;
  const Registries* registries_;
  const Config* config_;
};

}  // namespace cloche::images
