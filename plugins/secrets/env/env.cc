// The `secrets-env` provider. A key is a variable of the node.
#include "cloche/api/secrets.h"
#include "cloche/environment.h"
#include "cloche/plugin.h"

namespace cloche {
namespace {

Task<api::SecretValue> get(api::SecretKey secret) {
  std::optional<std::string> value = variable(secret.key.c_str());
  if (!value) {
    throw Error(Code::kNotFound, concat("the node has no variable ", quote(secret.key)));
  }
  co_return api::SecretValue{.value = std::move(*value)};
}

class EnvSecrets : public Plugin {
 public:
  static constexpr auto kProvides = interfaces(api::secrets::kInterface);

  explicit EnvSecrets(const api::Setup& /*setup*/) { serve(api::secrets::kGet, get); }
};

}  // namespace
}  // namespace cloche

CLOCHE_PLUGIN(cloche::EnvSecrets);
