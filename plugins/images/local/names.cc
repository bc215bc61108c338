#include "plugins/images/local/names.h"

#include <unistd.h>

#include <algorithm>
#include <array>

#include "cloche/error.h"
#include "cloche/random.h"

namespace cloche::images {

namespace fs = std::filesystem;

Path Names::link_of(std::string name) const {
  std::ranges::replace(name, '/', '+');
  return folder_ / name;
}

std::optional<std::string> Names::find(const std::string& name) const {
  std::array<char, 256> buffer{};
  const ssize_t size = ::readlink(link_of(name).c_str(), buffer.data(), buffer.size());
  if (size < 0) {
    return std::nullopt;
  }
  const std::string_view target(buffer.data(), size);
  return std::string(target.substr(target.rfind('/') + 1));
}

std::vector<std::string> Names::all() const {
  std::vector<std::string> names;
  std::error_code none;
  for (const fs::directory_entry& link : fs::directory_iterator(folder_, none)) {
    if (std::string name = link.path().filename(); link.is_symlink(none) && name[0] != '.') {
      std::ranges::replace(name, '+', '/');
      names.push_back(std::move(name));
    }
  }
  return names;
}

void Names::set(const std::string& name, const std::string& digest) const {
  make_private_dirs(folder_);
  const Path draft = folder_ / ("." + random_name());
  check(::symlink(("../" + digest).c_str(), draft.c_str()), "name the image ", quote(name));
  check(::rename(draft.c_str(), link_of(name).c_str()), "name the image ", quote(name));
  sync_file(folder_);
}

void Names::erase(const std::string& name) const {
  fs::remove(link_of(name));
}

}  // namespace cloche::images
