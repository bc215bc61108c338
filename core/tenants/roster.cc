// Reading the tenants of a config.

#include <algorithm>

#include "cloche/environment.h"
#include "cloche/error.h"
#include "core/sandboxes/validation.h"
#include "core/tenants/tenants.h"
#include "libs/crypto/crypto.h"
#include "libs/net/rules.h"

namespace cloche::core {
namespace {

constexpr std::size_t kDigestDigits = 64;

template <class... Words>
[[noreturn]] void refuse(const Words&... complaint) {
  throw Error(Code::kInvalidArgument, concat(complaint...));
}

std::string digest_of(std::string_view token, std::string_view place) {
  if (token.empty() ||
      !std::ranges::all_of(token, [](char one) { return one > ' ' && one <= '~'; })) {
    refuse(place, " must hold a token of printable ASCII, without spaces");
  }
  return sha256(token);
}

std::vector<std::string> digests_in(const Path& file) {
  const std::string text = read_file(file);
  std::vector<std::string> digests;
  for (const std::string_view line : split(without_byte_order_mark(text), "\r\n")) {
    if (!trim(line).empty() && !trim(line).starts_with('#')) {
      digests.push_back(digest_of(trim(line), concat("each line of ", file)));
    }
  }
  if (digests.empty()) {
    refuse(file, " holds no token");
  }
  return digests;
}

std::vector<std::string> digests_of(const TenantConfig& tenant, const Path& config_dir) {
  std::vector<std::string> digests;
  if (tenant.token_file) {
    digests = digests_in(config_dir / *tenant.token_file);
  }
  if (const auto& name = tenant.token_env) {
    const std::optional<std::string> token = variable(name->c_str());
    if (!token) {
      refuse("the variable ", quote(*name), " is not set in the node's environment");
    }
    digests.push_back(digest_of(trim(*token), "the variable " + quote(*name)));
  }
  if (tenant.token_sha256) {
    const std::string digest = lower_case(std::string(trim(*tenant.token_sha256)));
    if (digest.size() != kDigestDigits || digest == sha256("") ||
        digest.find_first_not_of("0123456789abcdef") != std::string::npos) {
      refuse("token_sha256 must be the ", kDigestDigits, " hex digits of a token's SHA-256");
    }
    digests.push_back(digest);
  }
  if (digests.empty()) {
    refuse("it needs token_env, token_file or token_sha256");
  }
  return digests;
}

void normalise(api::Egress& ceiling) {
  if (!ceiling.secrets.empty()) {
    refuse("egress_ceiling takes only \"allow\"; a secret names its tenants itself");
  }
  for (api::EgressRule& rule : ceiling.allow) {
    rule = net::normal_rule(rule);
  }
}

void enrol(Roster& roster, TenantConfig tenant, const Path& config_dir,
           const std::string& admin_digest) {
  validate_key(tenant.name, "tenant");
  if (tenant.egress_ceiling) {
    normalise(*tenant.egress_ceiling);
  }
  if (!roster.tenants.emplace(tenant.name, tenant).second) {
    refuse("it is listed twice");
  }

  for (const std::string& digest : digests_of(tenant, config_dir)) {
    const std::string& owner = roster.names_by_digest.emplace(digest, tenant.name).first->second;
    if (owner != tenant.name || digest == admin_digest) {
      refuse("its token is also that of ", owner != tenant.name ? quote(owner) : "the admin");
    }
  }
}

}  // namespace

Roster Roster::read(const std::vector<TenantConfig>& tenants, const Path& config_dir,
                    const std::string& admin_digest) {
  Roster roster;
  for (const TenantConfig& tenant : tenants) {
    try {
      enrol(roster, tenant, config_dir, admin_digest);
    } catch (const Error& error) {
      refuse("the tenant ", quote(tenant.name), ": ", error.what());
    }
  }
  return roster;
}

}  // namespace cloche::core
