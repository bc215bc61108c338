// The `egress-proxy` plugin: the only way out of a sandbox. It listens nowhere, and takes each
// sandbox's connections through that sandbox's own channel.
#include "cloche/api/guest.h"
#include "cloche/plugin.h"
#include "libs/validation/validation.h"
#include "plugins/egress/proxy/admission.h"
#include "plugins/egress/proxy/sandbox.h"

namespace cloche::egress {
namespace {

// They go to a guest in one frame.
constexpr std::size_t kMaxTrustBytes = std::size_t{900} << 10;

// A tunnel is untouched, so a guest must also trust all that the host does.
api::Trust trust_for_guests(const Services& services) {
  api::Trust trust{.roots = net::host_certificates(), .own = services.authority.certificate_pem()};
  if (services.extra_ca) {
    const std::string extra = net::certificates_in(read_file(*services.extra_ca));
    if (extra.empty()) {
      throw Error(Code::kInvalidArgument,
                  concat("extra_ca, ", *services.extra_ca, ", holds no certificate in PEM"));
    }
    trust.own += extra;
  }
  validate_size(trust.roots.size() + trust.own.size(), kMaxTrustBytes,
                "the list of trusted certificates");
  return trust;
}

class EgressProxy : public Plugin {
 public:
  using Config = egress::Config;
  static constexpr auto kProvides = interfaces(api::egress::kInterface);
  static constexpr auto kNeeds = interfaces(api::guest::kInterface);

  EgressProxy(const api::Setup& setup, Config config)
      : services_(setup, std::move(config), tasks()), trust_(trust_for_guests(services_)) {
    serve(api::egress::kTrust, &EgressProxy::trust);
    serve(api::egress::kAdmit, &EgressProxy::admit_request);
    serve(api::egress::kServe, &EgressProxy::serve_sandbox);
    serve(api::egress::kUpdate, &EgressProxy::update);
    serve(api::egress::kDenials, &EgressProxy::denials);
  }

  Task<> ready() override { return services_.judge.find_policies(); }

  // Even with the same settings, a policy may have been replaced.
  Change prepare_reload(const api::Setup& setup) override {
    auto rest = decode<Config>(setup.config.text);
    const auto commit = [this, judge = std::make_shared<Judge>(rest, tasks()),
                         secrets = std::make_shared<Secrets>(rest, tasks())] {
      services_.judge.replace_with(*judge);
      services_.secrets.replace_with(*secrets);
      tasks().spawn(services_.judge.find_policies());
      for (auto& [id, sandbox] : sandboxes_) {
        sandbox.reconsider();
      }
    };

    rest.ceiling = services_.config.ceiling;
    rest.policies = services_.config.policies;
    rest.secrets = services_.config.secrets;
    return {.commit = commit, .needs_restart = rest != services_.config};
  }

 private:
  Task<api::Trust> trust(api::Empty /*nothing*/) { co_return trust_; }

  Task<api::Admission> admit_request(api::EgressRequest request) const {
    co_return admit(request, services_.judge, services_.secrets);
  }

  Task<> serve_sandbox(api::EgressOrder order) {
    const auto [place, is_new] = sandboxes_.try_emplace(order.sandbox.id, services_, order);
    if (!is_new) {
      throw Error(Code::kConflict,
                  concat("sandbox ", order.sandbox.id, " is being served already"));
    }
    co_await or_undo(place->second.serve(), forget(order.sandbox.id));
  }

  Task<> forget(std::string id) {
    sandboxes_.erase(id);
    co_return;
  }

  Task<> update(api::Subject subject) {
    if (const auto found = sandboxes_.find(subject.id); found != sandboxes_.end()) {
      found->second.update(std::move(subject));
    }
    co_return;
  }

  Task<api::Denials> denials(api::Subject subject) {
    api::Denials list;
    if (const auto found = sandboxes_.find(subject.id); found != sandboxes_.end()) {
      list.denied = found->second.denials();
    }
    co_return list;
  }

  Services services_;
  api::Trust trust_;
  std::map<std::string, Sandbox> sandboxes_;
};

}  // namespace
}  // namespace cloche::egress

CLOCHE_PLUGIN(cloche::egress::EgressProxy);
