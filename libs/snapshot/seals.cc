#include "libs/snapshot/seals.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "cloche/error.h"
#include "libs/snapshot/checksum.h"

namespace cloche::snapshot {
namespace {

namespace fs = std::filesystem;

template <class... Words>
void require(bool holds, const Words&... complaint) {
  if (!holds) {
    throw Error(Code::kConflict, concat(complaint...));
  }
}

}  // namespace

std::int64_t Seals::seal(const Path& folder, Manifest manifest, bool durable) {
  manifest.version = kVersion;
  manifest.kind = kind_;
  for (const fs::directory_entry& found : fs::directory_iterator(folder)) {
    File& file = manifest.files[found.path().filename()];
    file.size = static_cast<std::int64_t>(found.file_size());
    if (durable) {
      file.checksum = checksum(found);
    }
  }

  write_new_file(folder / kManifestFile, encode(manifest));
  if (durable) {
    sync_contents(folder);
    sync_file(folder.parent_path());
  }
  return disk_usage(folder);
}

Manifest Seals::verify(const Path& folder) {
  try {
    const std::string text = read_file(folder / kManifestFile);
    const std::int64_t version = decode<Versioned>(text).version;
    require(version <= kVersion, "it has format version ", version,
            ", and this Cloche knows only up to ", kVersion, "; upgrade Cloche");

    auto manifest = decode<Manifest>(text);
    require(manifest.kind == kind_, "it is foreign: it was made by the ", printable(manifest.kind),
            " backend, not by ", kind_);

    for (const auto& [name, file] : manifest.files) {
      require(name.find('/') == std::string::npos, "it names the foreign file ", quote(name));
      const std::uintmax_t size = fs::file_size(folder / name);
      require(std::cmp_equal(size, file.size), "its file ", quote(name),
              " is truncated or damaged: it has ", size, " bytes, not ", file.size);
      require(!file.checksum || checksum(folder / name) == file.checksum, "its file ", quote(name),
              " is damaged: it has the wrong checksum");
    }
    return manifest;
  } catch (const Error& error) {
    refuse(folder, error.code() == Code::kInvalidArgument
                       ? concat("its manifest is damaged: ", error.what())
                       : error.what());
  } catch (const fs::filesystem_error& error) {
    refuse(folder, concat("cannot read its file ", quote(error.path1().filename().native()), ": ",
                          error.code().message()));
  }
}

std::string Seals::checksum(const Path& path) {
  struct stat status{};
  check(::stat(path.c_str(), &status), "read ", path);
  const Identity identity{status.st_dev, status.st_ino, status.st_size, status.st_mtim.tv_sec,
                          status.st_mtim.tv_nsec};
  {
    const std::scoped_lock lock(mutex_);
    if (const std::string* known = checksums_.find(identity)) {
      return *known;
    }
  }

  std::string sum = checksum_of(path);
  const std::scoped_lock lock(mutex_);
  return checksums_.put(identity, std::move(sum));
}

void refuse(const Path& folder, std::string_view reason) {
  throw Error(Code::kConflict, concat("refusing the snapshot ", folder.filename(), ": ", reason));
}

}  // namespace cloche::snapshot
