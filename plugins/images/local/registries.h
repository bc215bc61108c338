// Which registries a create may pull from, and how skopeo reaches one. It finds the node's Docker
// credentials, proxy and certificates by itself.
#pragma once

#include <optional>
#include <string>

#include "cloche/files.h"
#include "cloche/task.h"
#include "libs/oci/reference.h"
#include "plugins/images/local/config.schema.h"

namespace cloche::images {

class Registries {
 public:
  // Throws kInvalidArgument for an entry that is no registry.
  explicit Registries(const Config& config);

  // One that has no registry gets the first, if there is any.
  [[nodiscard]] oci::Reference complete(const oci::Reference& reference) const;

  // With its registry filled in, if a create may pull it.
  [[nodiscard]] std::optional<oci::Reference> admit(const oci::Reference& reference) const;

  // Both throw kImageUnavailable. The first downloads no layer, and gives the digest in hex.
  [[nodiscard]] Task<std::string> identify(oci::Reference reference) const;
  [[nodiscard]] Task<> download(oci::Reference reference, Path folder,
                                std::int64_t max_bytes) const;

 private:
  [[nodiscard]] std::string tls_option(const oci::Reference& reference) const;
  [[nodiscard]] Task<> skopeo(oci::Reference reference, std::vector<std::string> arguments,
                              int output) const;

  const Config* config_;
};

}  // namespace cloche::images
