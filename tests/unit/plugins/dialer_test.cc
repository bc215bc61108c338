// The address guard, behind a resolver and a dialler that stand in for the network.
#include "plugins/egress/proxy/dialer.h"

#include <deque>

#include "core/host/host.h"
#include "tests/unit/support.h"

namespace cloche::egress {
namespace {

using Texts = std::vector<std::string>;

std::vector<net::Address> parsed(const Texts& texts) {
  std::vector<net::Address> addresses;
  for (const std::string& text : texts) {
    addresses.push_back(net::Address::parse(text).value());
  }
  return addresses;
}

template <class T>
Task<T> ready(T value) {
  co_return value;
}

class Dialling : public testing::Test {
 protected:
  // Each lookup takes the next of `answers`.
  std::string connect(std::deque<Texts> answers, std::int64_t port = 443) {
    dialled.clear();
    const Network network{
        .resolve =
            [&answers](const std::string& /*name*/) {
              const Texts answer = answers.at(0);
              answers.pop_front();
              return ready(parsed(answer));
            },
        .dial =
            [this](const std::vector<net::Address>& addresses, std::int64_t /*port*/) {
              for (const net::Address& address : addresses) {
                dialled.push_back(address.text());
              }
              return ready(Fd());
            },
        .own = [] { return parsed({"203.0.113.7", "2001:db8::7"}); }};

    const Dialer dialer(config, network);
    return failure_of([&] { host.run(dialer.connect({.host = "api.example.com", .port = port})); });
  }

  core::Host host;
  Config config{.upstream_proxy = ""};
  Texts dialled;
};

TEST_F(Dialling, NoInternalAddressIsDialled) {
  for (const char* address : {"0.0.0.0",
                              "10.0.0.0",
                              "10.255.255.255",
                              "100.64.0.0",
                              "100.127.255.255",
                              "127.0.0.1",
                              "127.255.0.1",
                              "169.254.169.254",
                              "172.16.0.0",
                              "172.31.255.255",
                              "192.0.0.192",
                              "192.168.1.1",
                              "198.18.0.0",
                              "198.19.255.255",
                              "224.0.0.1",
                              "240.0.0.1",
                              "255.255.255.255",
                              "::",
                              "::1",
                              "::127.0.0.1",
                              "::ffff:198.51.100.1",
                              "::ffff:0:10.0.0.1",
                              "64:ff9b::10.0.0.1",
                              "64:ff9b:1::1",
                              "100::1",
                              "2001::1",
                              "2001:2::1",
                              "2002:a00:1::",
                              "2001:db8::5efe:10.0.0.1",
                              "fc00::1",
                              "fd00:ec2::254",
                              "fe80::1",
                              "fec0::1",
                              "ff02::1",
                              "203.0.113.7",
                              "2001:db8::7"}) {
    EXPECT_THAT(connect({{address}}),
                AllOf(StartsWith("permission_denied"), HasSubstr("allow_private")))
        << address;
    EXPECT_THAT(dialled, testing::IsEmpty()) << address;
  }
}

TEST_F(Dialling, TheirNeighboursAndTheRangesForDocumentationAre) {
  for (const char* address :
       {"9.255.255.255", "11.0.0.0", "100.63.255.255", "100.128.0.0", "172.15.255.255",
        "172.32.0.0", "198.17.255.255", "198.20.0.0", "223.255.255.255", "192.0.2.1",
        "198.51.100.1", "203.0.113.8", "2001:db8::1", "3fff::1"}) {
    connect({{address}});
    EXPECT_THAT(dialled, ElementsAre(address));
  }
}

TEST_F(Dialling, OfAMixedAnswerOnlyThePublicPartIsDialled) {
  connect({{"10.0.0.1", "198.51.100.1", "::1"}});
  EXPECT_THAT(dialled, ElementsAre("198.51.100.1"));
}

TEST_F(Dialling, ANameThatChangesItsAnswerIsDialledWhereItWasChecked) {
  connect({{"198.51.100.1"}, {"127.0.0.1"}});
  EXPECT_THAT(dialled, ElementsAre("198.51.100.1"));
}

TEST_F(Dialling, AnExceptionHoldsForItsOwnRangeAndPortAlone) {
  config.allow_private = {"10.1.0.0/16:5432", "[fd00::1]:80", "api.example.com:81"};

  connect({{"10.1.2.3", "10.2.0.1", "fd00::1"}}, 5432);
  EXPECT_THAT(dialled, ElementsAre("10.1.2.3"));
  connect({{"10.1.2.3", "fd00::1", "fd00::2"}}, 80);
  EXPECT_THAT(dialled, ElementsAre("fd00::1"));
  connect({{"10.2.0.1"}}, 81);
  EXPECT_THAT(dialled, ElementsAre("10.2.0.1"));
}

TEST_F(Dialling, AnUpstreamProxyIsNotAskedForAnInternalAddress) {
  config.upstream_proxy = "proxy.example.com:3128";
  config.no_proxy = "";

  EXPECT_THAT(connect({{"10.0.0.1"}}), StartsWith("permission_denied"));
  EXPECT_THAT(dialled, testing::IsEmpty());
}

}  // namespace
}  // namespace cloche::egress
