#include "libs/net/host_name.h"

#include <arpa/inet.h>
#include <idn2.h>

#include <algorithm>
#include <memory>

#include "cloche/error.h"
#include "libs/net/address.h"

namespace cloche::net {
namespace {

constexpr std::size_t kMaxName = 253;
constexpr std::size_t kMaxLabel = 63;

[[noreturn]] void refuse_host(std::string_view text) {
  throw Error(Code::kInvalidArgument, concat(quote(text), " is not a host's name or address"));
}

std::string normal_v6(std::string_view text) {
  const bool bracketed = text.starts_with('[') && text.ends_with(']');
  std::optional<Address> address =
      Address::parse(bracketed ? text.substr(1, text.size() - 2) : text);
  if (!address || !address->is_v6) {
    refuse_host(text);
  }

  const std::string usual = address->text();
  return usual.starts_with("::ffff:") && usual.find('.') != std::string::npos
             ? usual.substr(usual.rfind(':') + 1)
             : usual;
}

std::string to_ascii(std::string_view text) {
  std::string name(text);
  if (std::ranges::all_of(name, [](unsigned char letter) { return letter < 0x80; })) {
    return lower_case(std::move(name));
  }

  char* encoded = nullptr;
  if (name.find('\0') != std::string::npos ||
      ::idn2_to_ascii_8z(name.c_str(), &encoded, IDN2_NFC_INPUT | IDN2_NONTRANSITIONAL) !=
          IDN2_OK) {
    refuse_host(text);
  }
  return std::unique_ptr<char, void (*)(void*)>(encoded, ::idn2_free).get();
}

bool is_name(std::string_view name) {
  const auto fits = [](std::string_view label) { return label.size() <= kMaxLabel; };
  return !name.empty() && name.size() <= kMaxName &&
         name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-_.") ==
             std::string_view::npos &&
         concat(".", name, ".").find("..") == std::string::npos &&
         std::ranges::all_of(split(name, "."), fits);
}

}  // namespace

std::string normal_host(std::string_view text) {
  if (text.find(':') != std::string_view::npos) {
    return normal_v6(text);
  }

  std::string name = to_ascii(text);
  if (name.ends_with('.')) {
    name.pop_back();
  }
  if (!is_name(name)) {
    refuse_host(text);
  }

  if (sockaddr_in address{.sin_family = AF_INET};
      ::inet_aton(name.c_str(), &address.sin_addr) != 0) {
    return Address::of(reinterpret_cast<const sockaddr*>(&address)).value_or(Address()).text();
  }
  if (parse_integer(split(name, ".").back())) {
    refuse_host(text);
  }
  return name;
}

Endpoint Endpoint::parse(std::string_view text, std::int64_t usual_port) {
  const std::int64_t port = take_port(text);
  return {.host = normal_host(text), .port = port == 0 ? usual_port : port};
}

std::string Endpoint::text(std::int64_t usual_port) const {
  const std::string name = host.find(':') == std::string::npos ? host : concat("[", host, "]");
  return port == usual_port ? name : concat(name, ":", port);
}

std::int64_t take_port(std::string_view& text) {
  // With more colons and no brackets, all of it is an IPv6 address.
  const std::size_t colon = text.rfind(':');
  if (colon == std::string_view::npos ||
      (colon != text.find(':') && !text.substr(0, colon).ends_with(']'))) {
    return 0;
  }

  const std::int64_t port = parse_integer(text.substr(colon + 1)).value_or(0);
  if (port < 1 || port > kLastPort) {
    throw Error(
        Code::kInvalidArgument,
        concat(quote(text), " is not HOST or HOST:PORT, with a port from 1 to ", kLastPort));
  }
  text = text.substr(0, colon);
  return port;
}

}  // namespace cloche::net
