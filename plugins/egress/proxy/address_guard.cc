#include "plugins/egress/proxy/address_guard.h"

#include <ifaddrs.h>

#include <algorithm>
#include <memory>

#include "cloche/error.h"

namespace cloche::egress {
namespace {

constexpr std::string_view kLoopback = "a loopback address";
constexpr std::string_view kLinkLocal = "a link-local address";
constexpr std::string_view kPrivate = "a private address";
constexpr std::string_view kMulticast = "a multicast address";
constexpr std::string_view kReserved = "a reserved address";
constexpr std::string_view kEmbedding = "an IPv6 address that embeds an IPv4 one";

// From IANA's registries of special-purpose addresses. The first that fits wins.
constexpr auto kKinds = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"0.0.0.0/8", kReserved},
    {"10.0.0.0/8", kPrivate},
    {"100.64.0.0/10", "an address of carrier-grade NAT"},
    {"127.0.0.0/8", kLoopback},
    {"169.254.0.0/16", kLinkLocal},
    {"172.16.0.0/12", kPrivate},
    {"192.0.0.0/24", kReserved},
    {"192.88.99.0/24", kReserved},
    {"192.168.0.0/16", kPrivate},
    {"198.18.0.0/15", "a benchmarking address"},
    {"224.0.0.0/4", kMulticast},
    {"240.0.0.0/4", kReserved},
    {"::/128", kReserved},
    {"::1/128", kLoopback},
    {"::/64", kEmbedding},
    {"64:ff9b::/32", kEmbedding},
    {"2001::/32", kEmbedding},
    {"2002::/16", kEmbedding},
    {"2001::/23", kReserved},
    {"fc00::/7", kPrivate},
    {"fe80::/10", kLinkLocal},
    {"ff00::/8", kMulticast},
    {"::/3", kReserved},
    {"4000::/2", kReserved},
    {"8000::/1", kReserved},
});

// RFC 5214: any prefix, then 0000:5efe or 0200:5efe, then IPv4.
bool is_isatap(const net::Address& address) {
  const auto& bytes = address.bytes;
  return address.is_v6 && (bytes[8] & 0xFCU) == 0 && bytes[9] == 0 && bytes[10] == 0x5E &&
         bytes[11] == 0xFE;
}

}  // namespace

AddressGuard::AddressGuard(const std::vector<std::string>& allow_private) {
  for (const std::string& entry : allow_private) {
    std::string_view place = entry;
    Exception& exception = exceptions_.emplace_back(Exception{.port = net::take_port(place)});

    std::string bare(place);
    std::erase_if(bare, [](char letter) { return letter == '[' || letter == ']'; });
    exception.range = net::Range::parse(bare);
    if (!exception.range) {
      exception.name = net::normal_host(place);
    }
  }
}

std::optional<std::string_view> AddressGuard::objection(const net::Endpoint& target,
                                                        const net::Address& address,
                                                        std::span<const net::Address> own) const {
  const auto excepts = [&](const Exception& one) {
    return (one.port == 0 || one.port == target.port) &&
           (one.range ? one.range->contains(address) : one.name == target.host);
  };
  if (std::ranges::any_of(exceptions_, excepts)) {
    return std::nullopt;
  }

  for (const auto& [range, kind] : kKinds) {
    if (net::Range::parse(range).value_or(net::Range()).contains(address)) {
      return kind;
    }
  }
  if (std::ranges::count(own, address) > 0) {
    return "an address of the node's own host";
  }
  return is_isatap(address) ? std::optional(kEmbedding) : std::nullopt;
}

std::vector<net::Address> own_addresses() {
  ifaddrs* found = nullptr;
  check(::getifaddrs(&found), "list the host's addresses");
  const std::unique_ptr<ifaddrs, void (*)(ifaddrs*)> owner(found, ::freeifaddrs);

  std::vector<net::Address> addresses;
  for (const ifaddrs* next = found; next != nullptr; next = next->ifa_next) {
    if (const auto address = net::Address::of(next->ifa_addr)) {
      addresses.push_back(*address);
    }
  }
  return addresses;
}

}  // namespace cloche::egress
