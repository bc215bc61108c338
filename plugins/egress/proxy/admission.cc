#include "plugins/egress/proxy/admission.h"

#include <algorithm>

#include "libs/net/rules.h"
#include "libs/validation/validation.h"

namespace cloche::egress {
namespace {

constexpr std::size_t kMaxRules = 256;
constexpr std::size_t kMaxSecrets = 32;
constexpr std::size_t kMaxEgressBytes = std::size_t{64} << 10;

template <class Item>
void add_once(std::vector<Item>& items, Item item) {
  if (std::ranges::count(items, item) == 0) {
    items.push_back(std::move(item));
  }
}

void refuse_widening(const api::Egress& asked, const api::Egress& limit) {
  const auto refuse = [](const std::string& what) {
    throw Error(
        Code::kPermissionDenied,
        concat("a sandbox's own token can only narrow its egress, which lacks ", quote(what)));
  };

  for (const api::EgressRule& rule : asked.allow) {
    if (std::ranges::none_of(limit.allow,
                             [&rule](const auto& wide) { return net::covers(wide, rule); })) {
      refuse(net::describe(rule));
    }
  }
  for (const std::string& name : asked.secrets) {
    if (std::ranges::count(limit.secrets, name) == 0) {
      refuse(name);
    }
  }
}

}  // namespace

api::Admission admit(const api::EgressRequest& request, const Judge& judge,
                     const Secrets& secrets) {
  validate_size(request.egress.allow.size(), kMaxRules, "\"egress\"", "rules");
  validate_size(request.egress.secrets.size(), kMaxSecrets, "\"egress\"", "secrets");
  validate_size(encode(request.egress).size(), kMaxEgressBytes, "\"egress\"");

  api::Admission admission;
  for (const api::EgressRule& rule : request.egress.allow) {
    add_once(admission.egress.allow, net::normal_rule(rule));
  }
  for (const std::string& name : request.egress.secrets) {
    add_once(admission.egress.secrets, name);
  }
  if (request.within) {
    refuse_widening(admission.egress, *request.within);
  }

  const auto has_room = [&](const api::EgressRule& rule) {
    return !judge.ceiling_against(rule, request.ceiling);
  };
  const auto refuse = [&](const std::string& what, const api::EgressRule& rule) {
    throw Error(
        Code::kPermissionDenied,
        concat(what, " is outside ", judge.ceiling_against(rule, request.ceiling).value_or("")));
  };
  for (const api::EgressRule& rule : admission.egress.allow) {
    if (!has_room(rule)) {
      refuse("the egress rule " + quote(net::describe(rule)), rule);
    }
  }

  for (const std::string& name : admission.egress.secrets) {
    const Binding* binding = secrets.find(name, request.tenant);
    if (binding == nullptr) {
      throw Error(Code::kInvalidArgument,
                  concat("the node has no secret ", quote(name),
                         "; the operator binds them in plugins.egress-proxy.secrets"));
    }
    if (std::ranges::none_of(binding->rules, has_room)) {
      refuse("every host of the secret " + quote(name), binding->rules.at(0));
    }
    if (const auto& variable = binding->secret.placeholder_env) {
      admission.env[*variable] = "cloche-placeholder";
    }
  }
  return admission;
}

}  // namespace cloche::egress
