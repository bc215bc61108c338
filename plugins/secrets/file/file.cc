// The `secrets-file` provider. A key is a path, which starts at the config's folder. The file is
// read for each use, so replacing it rotates the secret.
#include <fcntl.h>

#include "cloche/api/secrets.h"
#include "cloche/plugin.h"
#include "libs/tree/walk.h"

namespace cloche {
namespace {

constexpr std::size_t kMaxSecretBytes = std::size_t{64} << 10;

class FileSecrets : public Plugin {
 public:
  static constexpr auto kProvides = interfaces(api::secrets::kInterface);

  explicit FileSecrets(const api::Setup& setup) : folder_(setup.config_dir) {
    serve(api::secrets::kGet, &FileSecrets::get);
  }

 private:
  Task<api::SecretValue> get(api::SecretKey secret) {
    const Path path = folder_ / secret.key;
    const Fd file = tree::open_regular(AT_FDCWD, path.c_str(), path.native());
    if (std::filesystem::file_size(path) > kMaxSecretBytes) {
      throw Error(Code::kTooLarge, concat(path, " is over ", kMaxSecretBytes, " bytes"));
    }
    co_return api::SecretValue{.value = read_to_end(file.get())};
  }

  Path folder_;
};

}  // namespace
}  // namespace cloche

CLOCHE_PLUGIN(cloche::FileSecrets);
