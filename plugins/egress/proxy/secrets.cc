#include "plugins/egress/proxy/secrets.h"

#include <strings.h>

#include <algorithm>

#include "cloche/api/secrets.h"
#include "cloche/call.h"
#include "cloche/host.h"
#include "libs/crypto/crypto.h"
#include "libs/http/target.h"
#include "libs/net/rules.h"
#include "libs/validation/validation.h"
#include "plugins/egress/proxy/deadline.h"

namespace cloche::egress {
namespace {

constexpr std::string_view kSlot = "{}";

bool has_control_character(std::string_view text) {
  return std::ranges::any_of(text, [](unsigned char letter) { return std::iscntrl(letter) != 0; });
}

void check_header(const Secret& secret) {
  const auto is_plain = [](unsigned char one) {
    return std::isalnum(one) != 0 || one == '-' || one == '_';
  };
  const auto is_it = [&secret](const char* name) {
    return ::strcasecmp(name, secret.header.c_str()) == 0;
  };
  if (secret.header.empty() || !std::ranges::all_of(secret.header, is_plain) ||
      std::ranges::any_of(std::array{"host", "connection", "content-length", "transfer-encoding"},
                          is_it)) {
    throw Error(Code::kInvalidArgument, concat(quote(secret.header), " cannot be its header"));
  }

  if (secret.format && (secret.basic_user || secret.format->find(kSlot) == std::string::npos ||
                        has_control_character(*secret.format))) {
    throw Error(Code::kInvalidArgument,
                "its format must be one line with {} for the value, and cannot go with basic_user");
  }
}

Binding bind(const std::string& name, const Secret& secret) {
  check_header(secret);
  if (secret.placeholder_env) {
    validate_name(*secret.placeholder_env, "variable");
  }

  Binding binding{.name = name, .secret = secret};
  for (const std::string& host : secret.hosts) {
    if (host == "*") {
      throw Error(Code::kInvalidArgument, "with the host *, a sandbox could send it to anyone");
    }
    binding.rules.push_back(net::normal_rule({host, secret.ports, secret.methods, secret.paths}));
  }
  return binding;
}

// Files and variables come as editors and shells leave them.
std::string tidy(std::string_view value) {
  value = trim(without_byte_order_mark(value));
  if (value.empty() || has_control_character(value)) {
    throw Error(Code::kInvalidArgument, "its value is empty, or is not one line of text");
  }
  return std::string(value);
}

Credential credential_of(const Secret& secret, const std::string& value) {
  const std::string json = encode(value);
  Credential credential{
      .forms = {value, http::percent_encode(value), json.substr(1, json.size() - 2)}};

  if (secret.basic_user) {
    credential.forms.push_back(to_base64(concat(*secret.basic_user, ":", value)));
    credential.header_value = "Basic " + credential.forms.back();
  } else {
    const bool is_authorization = ::strcasecmp(secret.header.c_str(), "authorization") == 0;
    std::string format = secret.format.value_or(is_authorization ? "Bearer {}" : "{}");
    credential.header_value = format.replace(format.find(kSlot), kSlot.size(), value);
  }
  return credential;
}

}  // namespace

Secrets::Secrets(const Config& config, TaskGroup& tasks) : tasks_(&tasks) {
  for (const auto& [name, secret] : config.secrets) {
    try {
      bindings_[name] = &all_.emplace_back(bind(name, secret));
    } catch (const Error& error) {
      throw Error(error.code(), concat("the secret ", quote(name), ": ", error.what()));
    }
  }
}

void Secrets::replace_with(const Secrets& fresh) {
  bindings_.clear();
  for (const Binding& binding : fresh.all_) {
    const auto same = std::ranges::find(all_, binding);
    bindings_[binding.name] = same == all_.end() ? &all_.emplace_back(binding) : &*same;
  }
}

const Binding* Secrets::find(const std::string& name,
                             const std::optional<std::string>& tenant) const {
  const auto found = bindings_.find(name);
  if (found == bindings_.end()) {
    return nullptr;
  }
  const std::vector<std::string>& tenants = found->second->secret.tenants;
  return !tenant || tenants.empty() || std::ranges::count(tenants, *tenant) > 0 ? found->second
                                                                                : nullptr;
}

api::Subject Secrets::expand(api::Subject sandbox) const {
  for (const std::string& name : sandbox.egress.secrets) {
    if (const Binding* binding = find(name, sandbox.tenant)) {
      std::ranges::copy(binding->rules, std::back_inserter(sandbox.egress.allow));
    }
  }
  return sandbox;
}

std::vector<const Binding*> Secrets::bound_to(const api::Question& question) const {
  const auto fits = [&question](const auto& rule) { return net::matches(rule, question); };
  std::vector<const Binding*> bound;
  for (const std::string& name : question.sandbox.egress.secrets) {
    const Binding* binding = find(name, question.sandbox.tenant);
    if (binding != nullptr && std::ranges::any_of(binding->rules, fits)) {
      bound.push_back(binding);
    }
  }
  return bound;
}

Task<Credential> Secrets::fetch(const Binding& binding) const {
  const std::stop_token stop = co_await ThisStopToken();
  const Secret& secret = binding.secret;
  const api::SecretKey key{.key = secret.key};
  try {
    const api::SecretValue found = co_await by_deadline(
        *tasks_, secret.timeout_seconds, call(secret.provider, api::secrets::kGet, key));
    co_return credential_of(secret, tidy(found.value));
  } catch (const Error& error) {
    if (stop.stop_requested()) {
      throw;
    }
    log(CLOCHE_LOG_WARNING, "cannot get the secret ", quote(binding.name), " from ",
        quote(secret.provider), ": ", error.what());
    throw Error(Code::kPermissionDenied, concat("the secret ", quote(binding.name),
                                                " is not available; the node's log says why"));
  }
}

}  // namespace cloche::egress
