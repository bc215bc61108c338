#include "libs/net/address.h"

#include <arpa/inet.h>

#include <cstring>

#include "cloche/text.h"

namespace cloche::net {

std::optional<Address> Address::parse(std::string_view text) {
  Address address{.is_v6 = text.find(':') != std::string_view::npos};
  const bool parsed = text.find('\0') == std::string_view::npos &&
                      ::inet_pton(address.is_v6 ? AF_INET6 : AF_INET, std::string(text).c_str(),
                                  address.bytes.data()) == 1;
  return parsed ? std::optional(address) : std::nullopt;
}

std::optional<Address> Address::of(const sockaddr* address) {
  if (address == nullptr || (address->sa_family != AF_INET && address->sa_family != AF_INET6)) {
    return std::nullopt;
  }

  Address result{.is_v6 = address->sa_family == AF_INET6};
  if (result.is_v6) {
    std::memcpy(result.bytes.data(), &reinterpret_cast<const sockaddr_in6*>(address)->sin6_addr,
                16);
  } else {
    std::memcpy(result.bytes.data(), &reinterpret_cast<const sockaddr_in*>(address)->sin_addr, 4);
  }
  return result;
}

std::string Address::text() const {
  std::array<char, INET6_ADDRSTRLEN> buffer{};
  return ::inet_ntop(is_v6 ? AF_INET6 : AF_INET, bytes.data(), buffer.data(), buffer.size());
}

sockaddr_storage Address::with_port(std::int64_t port) const {
  sockaddr_storage storage{};
  if (is_v6) {
    sockaddr_in6 address{.sin6_family = AF_INET6, .sin6_port = htons(port)};
    std::memcpy(&address.sin6_addr, bytes.data(), sizeof address.sin6_addr);
    std::memcpy(&storage, &address, sizeof address);
  } else {
    sockaddr_in address{.sin_family = AF_INET, .sin_port = htons(port)};
    std::memcpy(&address.sin_addr, bytes.data(), sizeof address.sin_addr);
    std::memcpy(&storage, &address, sizeof address);
  }
  return storage;
}

std::optional<Range> Range::parse(std::string_view text) {
  const std::size_t slash = text.find('/');
  const std::optional<Address> first = Address::parse(text.substr(0, slash));
  if (!first) {
    return std::nullopt;
  }

  const std::int64_t all = first->is_v6 ? 128 : 32;
  const std::int64_t bits =
      slash == std::string_view::npos ? all : parse_integer(text.substr(slash + 1)).value_or(-1);
  if (bits < 0 || bits > all) {
    return std::nullopt;
  }
  return Range{.first = *first, .bits = static_cast<std::size_t>(bits)};
}

bool Range::contains(const Address& address) const {
  for (std::size_t bit = 0; bit < bits; ++bit) {
    const unsigned difference = address.bytes.at(bit / 8) ^ first.bytes.at(bit / 8);
    if ((difference & (0x80U >> (bit % 8))) != 0) {
      return false;
    }
  }
  return address.is_v6 == first.is_v6;
}

}  // namespace cloche::net
