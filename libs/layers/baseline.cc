#include "libs/layers/baseline.h"

#include <tuple>

#include "cloche/text.h"

namespace cloche::layers {
namespace {

// An engine keeps whole seconds, and gives folders sizes of its own. Under gVisor, a new hard link
// leaves the time of change alone.
std::string stamp_of(const struct stat& status) {
  return S_ISDIR(status.st_mode)
             ? "folder"
             : concat(status.st_size, ":", status.st_mtime, ":", status.st_nlink);
}

std::pair<std::string, std::string> folder_and_name(std::string_view path) {
  const std::size_t name = path.rfind('/') + 1;
  return {std::string(path.substr(0, name == 0 ? 0 : name - 1)), std::string(path.substr(name))};
}

}  // namespace

std::string index_record(std::string_view path, const struct stat& status) {
  return concat(stamp_of(status), " ", path, '\0');
}

Baseline::Baseline(std::string_view index, timespec since) : since_(since) {
  for (const std::string_view record : split(index, std::string_view("\0", 1))) {
    const std::size_t space = record.find(' ');
    auto [folder, name] = folder_and_name(record.substr(space + 1));
    folders_[std::move(folder)].emplace(std::move(name), record.substr(0, space));
  }
}

bool Baseline::has_changed(std::string_view path, const struct stat& status) {
  const auto [folder, name] = folder_and_name(path);
  const auto known = folders_[folder].extract(name);
  return !known || known.mapped() != stamp_of(status) ||
         std::tie(status.st_ctim.tv_sec, status.st_ctim.tv_nsec) >=
             std::tie(since_.tv_sec, since_.tv_nsec);
}

std::vector<std::string> Baseline::gone_from(std::string_view folder) const {
  std::vector<std::string> names;
  if (const auto found = folders_.find(folder); found != folders_.end()) {
    for (const auto& [name, stamp] : found->second) {
      names.push_back(name);
    }
  }
  return names;
}

}  // namespace cloche::layers
