// Finds one image in an OCI layout, in what `docker save` writes, or in what skopeo's `dir:` does.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "cloche/api/common.h"
#include "libs/oci/bundle.h"

namespace cloche::oci {

// Digests are in hex.
struct Layer {
  std::string member;
  std::optional<std::string> digest;  // Of the member, where the bundle says.
  std::string diff_id;                // Of the tar archive that it holds.
};

struct Image {
  // That of its configuration, which names the layers. Docker calls it the image's id.
  std::string digest;
  api::ImageConfig config;
  std::vector<Layer> layers;  // Lowest first. They have not been read.

  std::optional<std::string> name;  // What the bundle calls it.
  std::set<std::string> members;    // All that it takes to find and unpack it.
};

// `tag` chooses among several. Throws kImageUnavailable unless there is one, for this platform.
Image find_image(const Bundle& bundle, const std::string& tag);

// The same, from a configuration alone. The layers have only their `diff_id`.
Image read_configuration(const std::string& text);

}  // namespace cloche::oci
