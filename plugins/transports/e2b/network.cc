#include "plugins/transports/e2b/network.h"

#include <algorithm>

#include "plugins/transports/e2b/errors.h"

namespace cloche::e2b {
namespace {

constexpr const char* kEverywhere = "0.0.0.0/0";

bool is_everywhere(const std::string& place) {
  return place == kEverywhere || place == "::/0" || place == "*";
}

// A name, an address, or a range of one address.
std::string host_in(const std::string& place) {
  const std::size_t slash = place.find('/');
  const bool is_ipv6 = place.find(':') != std::string::npos;
  if (slash != std::string::npos && !place.ends_with(is_ipv6 ? "/128" : "/32")) {
    throw_left_out(concat("allowing the range ", quote(place), ", but only names and addresses"));
  }
  return place.substr(0, slash);
}

bool denies_all(const Network& network) {
  if (!network.allow_internet_access.value_or(true) ||
      std::ranges::any_of(network.deny_out, is_everywhere)) {
    return true;
  }
  if (!network.deny_out.empty()) {
    throw_left_out(concat("denying ", quote(network.deny_out.front()), " alone, but only denying ",
                          kEverywhere, " and allowing what is needed"));
  }
  return false;
}

bool has_host(const api::Egress& egress, const std::string& name) {
  return std::ranges::count(egress.allow, name, &api::EgressRule::host) > 0;
}

}  // namespace

api::Egress egress_for(const Network& network, const api::Egress& internet) {
  refuse_if_given(network.rules, "rules that transform requests, but has secrets for headers");
  refuse_if_given(network.egress_proxy, "an egress proxy for one sandbox");
  refuse_if_given(network.dns_servers, "a choice of DNS servers");
  refuse_if_given(network.https_ports, "ports of a sandbox that speak HTTPS");
  refuse_if_given(network.mask_request_host, "masking the host of requests");

  api::Egress egress;
  if (!denies_all(network) || std::ranges::any_of(network.allow_out, is_everywhere)) {
    egress = internet;
  }
  for (const std::string& place : network.allow_out) {
    if (!is_everywhere(place)) {
      egress.allow.push_back({.host = host_in(place)});
    }
  }
  return egress;
}

Network network_of(const api::Egress& egress, const api::Egress& internet) {
  const bool is_open = !internet.allow.empty() &&
                       std::ranges::all_of(internet.allow, [&egress](const api::EgressRule& rule) {
                         return has_host(egress, rule.host);
                       });

  Network network;
  if (!is_open) {
    network.deny_out.emplace_back(kEverywhere);
  }
  for (const api::EgressRule& rule : egress.allow) {
    if (!is_open || !has_host(internet, rule.host)) {
      network.allow_out.push_back(rule.host);
    }
  }
  return network;
}

}  // namespace cloche::e2b
