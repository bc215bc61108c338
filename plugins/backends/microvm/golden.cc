#include "plugins/backends/microvm/golden.h"

#include "cloche/error.h"
#include "libs/crypto/crypto.h"

namespace cloche::microvm {
namespace {

namespace fs = std::filesystem;

void require(bool holds, const std::string& complaint) {
  if (!holds) {
    throw Error(Code::kConflict, complaint);
  }
}

}  // namespace

void seal_golden(const Path& folder, Manifest manifest) {
  manifest.version = kGoldenVersion;
  manifest.state_sha256 = sha256(read_file(folder / kStateFile));
  for (const fs::directory_entry& file : fs::directory_iterator(folder)) {
    manifest.sizes[file.path().filename()] = static_cast<std::int64_t>(file.file_size());
  }
  replace_file(folder / kManifestFile, encode(manifest));
}

Manifest verify_golden(const Path& folder, const std::string& fingerprint) {
  try {
    auto manifest = decode<Manifest>(read_file(folder / kManifestFile));
    require(manifest.version == kGoldenVersion,
            concat("it has format version ", manifest.version, ", not ", kGoldenVersion));
    require(manifest.fingerprint == fingerprint,
            "it is foreign: it was made for another image, kernel, VMM, CPU or size");

    for (const auto& [name, size] : manifest.sizes) {
      const std::uintmax_t found = fs::file_size(folder / name);
      require(std::cmp_equal(found, size),
              concat("its file ", quote(name), " is truncated or damaged: it has ", found,
                     " bytes, not ", size));
    }
    require(sha256(read_file(folder / kStateFile)) == manifest.state_sha256,
            "its device state has the wrong checksum");
    return manifest;
  } catch (...) {
    throw Error(Code::kConflict,
                concat("refusing the golden snapshot ", folder, ": ", Error::current().what()));
  }
}

}  // namespace cloche::microvm
