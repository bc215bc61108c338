// A listener, which hears of each sandbox that is created, hibernated, woken or ended.
#include "cloche/plugin.h"

#include "cloche/api/events.h"
#include "config.schema.h"

namespace {

using namespace cloche;

class Listener : public Plugin {
 public:
  using Config = schema::Config;
  static constexpr auto kProvides = interfaces(api::events::kInterface);

  Listener(const api::Setup& /*setup*/, const Config& config) : prefix_(config.prefix) {
    serve(api::events::kNotify, &Listener::notify);
  }

 private:
  Task<> notify(api::SandboxEvent event) {
    log(CLOCHE_LOG_NOTICE, prefix_, event.sandbox.id, " was ", event.type);
    co_return;
  }

  std::string prefix_;
};

}  // namespace

CLOCHE_PLUGIN(Listener);
