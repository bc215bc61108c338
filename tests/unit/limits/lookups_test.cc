// The limit on lookups at once. The linker sends this program's getaddrinfo through here.
#include <netdb.h>

#include <latch>

#include "cloche/call.h"
#include "cloche/concurrency.h"
#include "core/host/host.h"
#include "libs/net/dial.h"
#include "tests/unit/support.h"

namespace {

constexpr const char* kSlowHost = "slow.invalid";

std::latch slow_server{1};

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): the linker's names.
extern "C" decltype(::getaddrinfo) __real_getaddrinfo;

extern "C" int __wrap_getaddrinfo(const char* host, const char* service, const addrinfo* hints,
                                  addrinfo** found) {
  if (host == nullptr || std::string_view(host) != kSlowHost) {
    return __real_getaddrinfo(host, service, hints, found);
  }
  slow_server.wait();
  return EAI_NONAME;
}
// NOLINTEND(readability-identifier-naming)

namespace cloche::net {
namespace {

TEST(LookupLimits, AtOnce) {
  core::Host host;
  TaskGroup slow;
  const auto add_slow = [&slow] { slow.spawn(quietly(discard(resolve(kSlowHost)))); };
  const auto look_up = [&host] { return host.run(resolve("localhost")); };

  for (int count = 0; count < 255; ++count) {
    add_slow();
  }
  EXPECT_FALSE(look_up().empty());
  add_slow();
  EXPECT_THAT(failure_of(look_up), StartsWith("no_capacity"));

  slow_server.count_down();
  host.run(slow.until_idle());
  EXPECT_FALSE(look_up().empty());
}

}  // namespace
}  // namespace cloche::net
