// A secret provider. A secret of the egress proxy names it with "provider": "@NAME@".
#include "cloche/plugin.h"

#include "cloche/api/secrets.h"
#include "config.schema.h"

namespace {

using namespace cloche;

class Provider : public Plugin {
 public:
  using Config = schema::Config;
  static constexpr auto kProvides = interfaces(api::secrets::kInterface);

  Provider(const api::Setup& /*setup*/, const Config& config) : values_(config.values) {
    serve(api::secrets::kGet, &Provider::get);
  }

 private:
  // It runs on the node's event loop, for every request, so give slow work to a thread:
  //
  //   const auto fetch = [&] { value = ...; };  // On a line of its own, or g++ 12 frees it twice.
  //   co_await blocking(fetch);
  Task<api::SecretValue> get(api::SecretKey secret) {
    const auto found = values_.find(secret.key);
    if (found == values_.end()) {
      throw Error(Code::kNotFound, "there is no secret " + quote(secret.key));
    }
    co_return api::SecretValue{.value = found->second};
  }

  std::map<std::string, std::string> values_;
};

}  // namespace

CLOCHE_PLUGIN(Provider);
