#include "plugins/egress/proxy/dialer.h"

#include <algorithm>

#include "cloche/concurrency.h"
#include "cloche/environment.h"
#include "libs/crypto/crypto.h"
#include "libs/http/target.h"

namespace cloche::egress {
namespace {

constexpr auto kProxyLimit = std::chrono::seconds(60);

std::string setting(const std::optional<std::string>& given, const char* name, const char* other) {
  return given.value_or(variable(name).value_or(variable(other).value_or("")));
}

// A variable that we cannot follow leaves sandboxes without egress, but does not stop the node.
std::optional<net::Url> proxy_of(const Config& config) {
  const std::string text = setting(config.upstream_proxy, "https_proxy", "HTTPS_PROXY");
  if (text.empty()) {
    return std::nullopt;
  }

  const std::string url = text.find("://") == std::string::npos ? "http://" + text : text;
  try {
    if (url.starts_with("http://")) {
      return net::Url::parse(url);
    }
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): what follows says more.
  }
  throw Error(config.upstream_proxy ? Code::kInvalidArgument : Code::kUnsupported,
              concat(config.upstream_proxy ? "upstream_proxy" : "the variable https_proxy",
                     " must be http://[USER:PASSWORD@]HOST:PORT"));
}

AddressGuard guard_of(const Config& config) {
  try {
    return AddressGuard(config.allow_private);
  } catch (const Error& error) {
    throw Error(error.code(),
                concat("allow_private takes addresses, ranges and names: ", error.what()));
  }
}

}  // namespace

Dialer::Dialer(const Config& config, Network network)
    : config_(&config),
      network_(std::move(network)),
      guard_(guard_of(config)),
      proxy_(proxy_of(config)),
      no_proxy_(setting(config.no_proxy, "no_proxy", "NO_PROXY")) {
  for (const auto& [name, texts] : config.hosts) {
    for (const std::string& text : texts) {
      const std::optional<net::Address> address = net::Address::parse(text);
      if (!address) {
        throw Error(Code::kInvalidArgument,
                    concat("hosts has ", quote(text), ", which is no address"));
      }
      hosts_[net::normal_host(name)].push_back(*address);
    }
  }
}

Task<Upstream> Dialer::connect(net::Endpoint target) const {
  if (!proxy_ || goes_direct(target)) {
    const std::vector<net::Address> addresses = co_await checked_addresses(target);
    co_return co_await open(addresses, target.port);
  }

  const net::Url proxy = *proxy_;
  if (!config_->upstream_resolves || net::Address::parse(target.host)) {
    // Which of them the proxy can reach is not known, and IPv4 is the likelier.
    const std::vector<net::Address> addresses = co_await checked_addresses(target);
    target.host = std::ranges::min(addresses, {}, &net::Address::is_v6).text();
  }
  co_return co_await within(kProxyLimit, "the upstream proxy did not answer",
                            ask_proxy(proxy, target));
}

Task<std::vector<net::Address>> Dialer::checked_addresses(net::Endpoint target) const {
  std::vector<net::Address> addresses;
  if (const auto listed = hosts_.find(target.host); listed != hosts_.end()) {
    addresses = listed->second;
  } else {
    addresses = co_await network_.resolve(target.host);
  }

  // The address itself would tell the sandbox about the network that it is kept from.
  std::string_view kind;
  const std::vector<net::Address> own = network_.own();
  std::erase_if(addresses, [&](const net::Address& address) {
    const std::optional<std::string_view> objection = guard_.objection(target, address, own);
    kind = objection.value_or(kind);
    return objection.has_value();
  });
  if (addresses.empty()) {
    throw Error(Code::kPermissionDenied,
                concat("it leads to ", kind, "; only the operator can allow that, in ",
                       "plugins.egress-proxy.allow_private"));
  }
  co_return addresses;
}

// As curl reads no_proxy: *, a range, or a domain with all that is under it.
bool Dialer::goes_direct(const net::Endpoint& target) const {
  const std::optional<net::Address> address = net::Address::parse(target.host);
  return std::ranges::any_of(split(no_proxy_, ", "), [&](std::string_view entry) {
    if (const std::optional<net::Range> range = net::Range::parse(entry)) {
      return address && range->contains(*address);
    }
    entry.remove_prefix(std::min(entry.find_first_not_of("*."), entry.size()));
    return entry.empty() || concat(".", target.host).ends_with(concat(".", entry));
  });
}

Task<Upstream> Dialer::open(std::vector<net::Address> addresses, std::int64_t port) const {
  Fd socket = co_await network_.dial(std::move(addresses), port);
  co_return std::make_unique<net::HttpStream>(std::move(socket), http::Direction::kResponses,
                                              config_->max_header_bytes);
}

Task<Upstream> Dialer::ask_proxy(net::Url proxy, net::Endpoint target) const {
  http::Fields fields{{"Host", target.text()}};
  if (!proxy.credentials.empty()) {
    fields.emplace_back("Proxy-Authorization",
                        "Basic " + to_base64(http::percent_decode(proxy.credentials)));
  }
  const std::string request =
      http::format_head(concat("CONNECT ", target.text(), " HTTP/1.1"), fields);

  try {
    const std::vector<net::Address> addresses = co_await network_.resolve(proxy.endpoint.host);
    Upstream upstream = co_await open(addresses, proxy.endpoint.port);
    co_await upstream->write(request);

    const http::Head* head = co_await upstream->read_head(true);
    if (head == nullptr || head->status / 100 != 2) {
      throw Error(Code::kInternal,
                  head == nullptr ? "it hung up" : http::status_line(head->status));
    }
    upstream->stop_parsing();
    co_return upstream;
  } catch (const Error& error) {
    throw Error(error.code() == Code::kCancelled ? Code::kCancelled : Code::kInternal,
                concat("the upstream proxy failed: ", error.what()));
  }
}

}  // namespace cloche::egress
