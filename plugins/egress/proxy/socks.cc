#include "plugins/egress/proxy/socks.h"

#include <cstring>

#include "libs/net/address.h"

namespace cloche::egress {
namespace {

using namespace std::string_view_literals;

constexpr char kConnect = 1;
constexpr char kIpv4 = 1;
constexpr char kName = 3;
constexpr char kIpv6 = 4;

constexpr char kNotAllowed = 2;
constexpr char kHostUnreachable = 4;
constexpr char kRefused = 5;
constexpr char kCommandNotSupported = 7;

Task<std::string> take(net::Stream& client, std::size_t size) {
  while (client.unread().size() < size) {
    const bool more = co_await client.look_ahead();
    if (!more) {
      throw Error(Code::kCancelled, "the client has gone");
    }
  }
  std::string bytes = client.unread().substr(0, size);
  client.unread().erase(0, size);
  co_return bytes;
}

Task<std::string> take_counted(net::Stream& client) {
  const std::string count = co_await take(client, 1);
  co_return co_await take(client, static_cast<unsigned char>(count[0]));
}

Task<std::string> take_host(net::Stream& client, char type) {
  if (type == kName) {
    co_return co_await take_counted(client);
  }
  if (type != kIpv4 && type != kIpv6) {
    throw Error(Code::kUnsupported, "the SOCKS address is of an unknown type");
  }

  net::Address address{.is_v6 = type == kIpv6};
  const std::size_t size = address.is_v6 ? 16 : 4;
  const std::string bytes = co_await take(client, size);
  std::memcpy(address.bytes.data(), bytes.data(), size);
  co_return address.text();
}

}  // namespace

Task<net::Endpoint> read_socks_request(net::Stream& client) {
  co_await take(client, 1);
  const std::string methods = co_await take_counted(client);
  if (methods.find('\0') == std::string::npos) {
    co_await client.write("\5\xFF"sv);
    throw Error(Code::kCancelled, "the SOCKS client insists on a password");
  }
  co_await client.write("\5\0"sv);

  const std::string head = co_await take(client, 4);
  const std::string host = co_await take_host(client, head[3]);
  const std::string port = co_await take(client, 2);
  if (head[0] != kSocksVersion || head[1] != kConnect) {
    throw Error(Code::kUnsupported, "the SOCKS command is not CONNECT");
  }
  co_return net::Endpoint{
      .host = net::normal_host(host),
      .port = static_cast<unsigned char>(port[0]) * 256 + static_cast<unsigned char>(port[1])};
}

std::string socks_reply(const std::optional<Error>& failure) {
  std::string reply("\5\0\0\1\0\0\0\0\0\0"sv);
  if (failure && failure->code() == Code::kPermissionDenied) {
    reply[1] = kNotAllowed;
  } else if (failure && failure->code() == Code::kUnsupported) {
    reply[1] = kCommandNotSupported;
  } else if (failure) {
    reply[1] = failure->code() == Code::kNoCapacity ? kRefused : kHostUnreachable;
  }
  return reply;
}

}  // namespace cloche::egress
