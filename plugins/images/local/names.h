// A folder of links, each from a name to an image beside that folder. A file's name has a plus sign
// where the image's has a slash.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cloche/files.h"

namespace cloche::images {

class Names {
 public:
  explicit Names(Path folder) : folder_(std::move(folder)) {}

  [[nodiscard]] Path link_of(std::string name) const;

  // The digest, in hex. The image may have gone.
  [[nodiscard]] std::optional<std::string> find(const std::string& name) const;
  [[nodiscard]] std::vector<std::string> all() const;

  // The name never leads nowhere meanwhile.
  void set(const std::string& name, const std::string& digest) const;
  void erase(const std::string& name) const;

 private:
  Path folder_;
};

}  // namespace cloche::images
