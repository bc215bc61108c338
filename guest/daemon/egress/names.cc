#include "guest/daemon/egress/names.h"

#include <netinet/in.h>
#include <sys/socket.h>

#include <algorithm>

#include "cloche/text.h"
#include "guest/daemon/egress/addresses.h"

namespace cloche::guest {
namespace {

using namespace std::string_view_literals;

// RFC 1035, section 4.1.
constexpr std::size_t kHeaderSize = 12;
constexpr std::size_t kMaxQueryBytes = 512;
constexpr std::size_t kMaxLabel = 63;
constexpr std::size_t kMaxName = 253;
constexpr auto kAddressInInternet = "\0\1\0\1"sv;
constexpr char kNoSuchName = 3;

// A pointer to the question's name, its type and class, 30 seconds to live, and four bytes.
constexpr auto kRecordStart = "\xC0\x0C\0\1\0\1\0\0\0\x1E\0\4"sv;

bool is_name_letter(unsigned char letter) {
  return std::isalnum(letter) != 0 || letter == '-' || letter == '_';
}

// Takes the labels from the start of `rest`. A name that no host could have reads as empty.
std::optional<std::string> take_name(std::string_view& rest) {
  std::string name;
  bool plain = true;
  while (!rest.empty() && rest.front() != 0) {
    const std::size_t size = static_cast<unsigned char>(rest.front());
    if (size > kMaxLabel || size >= rest.size()) {
      return std::nullopt;
    }
    const std::string_view label = rest.substr(1, size);
    plain = plain && std::ranges::all_of(label, is_name_letter);
    name.append(name.empty() ? "" : ".").append(label);
    rest.remove_prefix(1 + size);
  }
  if (rest.empty()) {
    return std::nullopt;
  }

  rest.remove_prefix(1);
  return plain && name.size() <= kMaxName ? lower_case(name) : "";
}

}  // namespace

std::uint32_t Names::address_of(std::string_view name) {
  for (std::size_t index = 0; index < std::min(count_, kCapacity); ++index) {
    if (slots_.at(index).data() == name) {
      return kFirstNameAddress + index;
    }
  }

  const std::size_t index = count_ % kCapacity;
  auto& slot = slots_.at(index);
  slot.at(name.copy(slot.data(), kMaxName)) = '\0';
  ++count_;
  return kFirstNameAddress + index;
}

std::string Names::name_at(std::uint32_t address) const {
  const std::size_t index = address - kFirstNameAddress;
  return index < std::min(count_, kCapacity) ? slots_.at(index).data() : "";
}

std::optional<std::string> answer_query(std::string_view query, Names& names) {
  // A standard query, with one question.
  if (query.size() < kHeaderSize || (query[2] & 0xF8) != 0 || query.substr(4, 2) != "\0\1"sv) {
    return std::nullopt;
  }
  std::string_view rest = query.substr(kHeaderSize);
  const std::optional<std::string> name = take_name(rest);
  if (!name || rest.size() < kAddressInInternet.size()) {
    return std::nullopt;
  }

  std::string reply(query.substr(0, query.size() - rest.size() + kAddressInInternet.size()));
  reply.replace(2, kHeaderSize - 2, "\x81\x80\0\1\0\0\0\0\0\0"sv);
  if (name->empty() || name->ends_with(".arpa") || name->ends_with(".invalid")) {
    reply[3] |= kNoSuchName;
  } else if (rest.starts_with(kAddressInInternet)) {
    const std::uint32_t address =
        htonl(name->ends_with(".localhost") ? INADDR_LOOPBACK : names.address_of(*name));
    reply[7] = 1;
    reply.append(kRecordStart).append(reinterpret_cast<const char*>(&address), sizeof address);
  }
  return reply;
}

void serve_query(int socket, Names& names) {
  std::array<char, kMaxQueryBytes> query{};
  sockaddr_in client{};
  socklen_t size = sizeof client;
  auto* const address = reinterpret_cast<sockaddr*>(&client);

  const ssize_t received = ::recvfrom(socket, query.data(), query.size(), 0, address, &size);
  if (received < 0) {
    return;
  }
  if (const auto reply = answer_query({query.data(), static_cast<std::size_t>(received)}, names)) {
    ::sendto(socket, reply->data(), reply->size(), 0, address, size);
  }
}

}  // namespace cloche::guest
