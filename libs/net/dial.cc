#include "libs/net/dial.h"

#include <netdb.h>
#include <sys/eventfd.h>

#include <algorithm>
#include <atomic>
#include <memory>
#include <thread>

#include "cloche/concurrency.h"
#include "cloche/connect.h"
#include "libs/http/tcp.h"

namespace cloche::net {
namespace {

constexpr int kMaxLookups = 256;

// The last address gets longer, since there is no other to try.
constexpr auto kAttemptLimit = std::chrono::seconds(3);
constexpr auto kLastAttemptLimit = std::chrono::seconds(30);

std::atomic<int> lookups = 0;

// getaddrinfo cannot be interrupted, and a name's own server decides how long it takes. So each has
// a thread, which may outlive the asker, and none holds up the node's workers.
struct Lookup {
  void run(const std::string& host) {
    const addrinfo wanted{.ai_socktype = SOCK_STREAM};
    addrinfo* found = nullptr;
    error = ::getaddrinfo(host.c_str(), nullptr, &wanted, &found);
    for (const addrinfo* next = found; next != nullptr; next = next->ai_next) {
      if (const auto address = Address::of(next->ai_addr)) {
        addresses.push_back(*address);
      }
    }
    if (found != nullptr) {
      ::freeaddrinfo(found);
    }
    --lookups;
    ::eventfd_write(done.get(), 1);
  }

  Fd done{check(::eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK), "make an eventfd")};
  int error = 0;
  std::vector<Address> addresses;
};

Task<Fd> dial_one(Address address, std::int64_t port) {
  const sockaddr_storage place = address.with_port(port);
  Fd socket(
      check(::socket(place.ss_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0), "connect"));
  http::tune_tcp(socket.get());

  const int error = co_await connect_socket(socket.get(), place);
  if (error != 0) {
    throw Error::os(error, "connect");
  }
  co_return socket;
}

}  // namespace

Task<std::vector<Address>> resolve(std::string host) {
  if (const std::optional<Address> address = Address::parse(host)) {
    co_return std::vector(1, *address);
  }
  if (lookups >= kMaxLookups) {
    throw Error(Code::kNoCapacity, "the node is resolving too many names");
  }

  const auto lookup = std::make_shared<Lookup>();
  std::thread([lookup, host] { lookup->run(host); }).detach();
  ++lookups;
  co_await readable(lookup->done.get());

  if (lookup->addresses.empty()) {
    throw Error(Code::kNotFound,
                concat("cannot resolve ", host, ": ", ::gai_strerror(lookup->error)));
  }
  co_return lookup->addresses;
}

Task<Fd> dial(std::vector<Address> addresses, std::int64_t port) {
  for (std::size_t index = 0;; ++index) {
    const bool last = index + 1 == addresses.size();
    Task<Fd> attempt = within(last ? kLastAttemptLimit : kAttemptLimit, "cannot connect: no answer",
                              dial_one(addresses.at(index), port));
    try {
      co_return co_await attempt;
    } catch (const Error& error) {
      if (last || error.code() == Code::kCancelled) {
        throw;
      }
    }
  }
}

}  // namespace cloche::net
