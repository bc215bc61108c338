// IP addresses, and ranges of them.
#pragma once

#include <sys/socket.h>

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace cloche::net {

struct Address {
  // Only the usual forms: four decimal parts, or IPv6 without brackets.
  static std::optional<Address> parse(std::string_view text);

  // Nothing for another family.
  static std::optional<Address> of(const sockaddr* address);

  [[nodiscard]] std::string text() const;
  [[nodiscard]] sockaddr_storage with_port(std::int64_t port) const;

  bool operator==(const Address&) const = default;

  bool is_v6 = false;
  std::array<std::uint8_t, 16> bytes{};  // IPv4 has the first four.
};

struct Range {
  // ADDRESS or ADDRESS/BITS.
  static std::optional<Range> parse(std::string_view text);

  [[nodiscard]] bool contains(const Address& address) const;

  Address first;
  std::size_t bits = 0;
};

}  // namespace cloche::net
