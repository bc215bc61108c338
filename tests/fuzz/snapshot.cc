// The headers of a snapshot: its manifest, and the start of its object in S3.
#include <unistd.h>

#include "libs/snapshot/seals.h"
#include "plugins/stores/s3/packing.h"
#include "tests/fuzz/support.h"

namespace cloche::fuzz {
namespace {

namespace fs = std::filesystem;

// It is empty, and has no neighbours.
Path fresh_folder() {
  static const Path kPlace = fs::temp_directory_path() / concat("cloche-fuzz-", ::getpid());
  remove_tree(kPlace);
  make_private_dirs(kPlace / "snapshot");
  return kPlace / "snapshot";
}

void try_manifest(std::string_view input) {
  const Path folder = fresh_folder();
  write_new_file(folder / "disk", "disk");
  write_new_file(folder / snapshot::kManifestFile, input);

  snapshot::Seals seals("namespace");
  if (const auto manifest = unless_refused([&] { return seals.verify(folder); })) {
    for (const auto& [name, file] : manifest->files) {
      insist(name == "disk" || name == snapshot::kManifestFile,
             "a snapshot has only its own files");
    }
  }
}

void try_object(std::string_view input) {
  const auto index_bytes =
      unless_refused([&] { return s3::Packing::index_bytes(input.substr(0, s3::kPreambleBytes)); });
  if (!index_bytes || std::ssize(input) < s3::kPreambleBytes) {
    return;
  }

  const Path folder = fresh_folder();
  const std::string_view index = input.substr(s3::kPreambleBytes, *index_bytes);
  if (const auto packing =
          unless_refused([&] { return s3::Packing::into_folder(folder, index); })) {
    const std::int64_t start = packing->data_start();
    const std::string_view data = input.substr(start, packing->size() - start);
    packing->write(start, data);
    insist(packing->read(start, start + std::ssize(data)) == data, "files hold what was written");
  }
  insist(std::distance(fs::directory_iterator(folder.parent_path()), {}) == 1,
         "an object makes nothing outside its folder");
}

}  // namespace

void try_input(std::string_view input) {
  try_manifest(input);
  try_object(input);
}

}  // namespace cloche::fuzz
