#include "libs/net/rules.h"

#include "libs/net/host_name.h"
#include "tests/unit/support.h"

namespace cloche::net {
namespace {

bool allows(const api::EgressRule& rule, const char* host, const char* target = "/") {
  return matches(
      normal_rule(rule),
      {.host = normal_host(host), .port = 443, .method = "GET", .path = normal_path(target)});
}

TEST(Hosts, EachHasOneSpelling) {
  for (const char* text : {"2130706433", "0x7f.1", "0177.0.0.1", "127.0.0.1.", "[::ffff:7f00:1]"}) {
    EXPECT_EQ(normal_host(text), "127.0.0.1") << text;
  }
  EXPECT_EQ(normal_host("Example.COM."), "example.com");
  EXPECT_EQ(normal_host("BÜcher.example"), "xn--bcher-kva.example");
  EXPECT_EQ(normal_host("[2001:DB8:0::1]"), "2001:db8::1");
}

TEST(Hosts, WhatResolversMightReadOtherwiseIsRefused) {
  for (const char* text : {"", ".", "a..b", "a b", "1.2.3.4 x", "1.2.3.256", "a@b", "a%2eb", "[a]",
                           "fe80::1%eth0", "example.com.."}) {
    EXPECT_THAT(failure_of([&] { normal_host(text); }), StartsWith("invalid_argument")) << text;
  }
}

TEST(Rules, AWildcardTakesOnlyNamesUnderItsDomain) {
  EXPECT_TRUE(allows({.host = "*.example.com"}, "a.b.example.com"));
  EXPECT_FALSE(allows({.host = "*.example.com"}, "example.com"));
  EXPECT_FALSE(allows({.host = "*.example.com"}, "badexample.com"));
}

TEST(Rules, APathIsMatchedWithoutItsQueryAndItsNeedlessEscapes) {
  const api::EgressRule rule{.host = "*", .paths = {"/v1/*/items/*.json"}};
  EXPECT_TRUE(allows(rule, "a", "/%761/x/y/items/z.json?q=/.."));
  EXPECT_FALSE(allows(rule, "a", "/v1/items/z.json"));
  EXPECT_FALSE(allows(rule, "a", "/v1/x/items/z?.json"));
}

TEST(Rules, NoPathClimbs) {
  for (const char* path :
       {"/v1/../a", "/v1/%2e%2E/a", "/v1/..%2fa", "/v1/..;/a", "/v1/..\\a", "/v1/%252e%252e/a"}) {
    EXPECT_THAT(failure_of([&] { normal_path(path); }), StartsWith("invalid_argument")) << path;
  }
}

TEST(Rules, OneCoversAnotherOnlyIfItIsNowhereNarrower) {
  const api::EgressRule wide{.host = "*.example.com", .ports = {443}, .paths = {"/v1/*"}};

  EXPECT_TRUE(covers(wide, {.host = "*.a.example.com", .ports = {443}, .paths = {"/v1/a/*"}}));
  EXPECT_FALSE(covers(wide, {.host = "*", .ports = {443}, .paths = {"/v1/*"}}));
  EXPECT_FALSE(covers(wide, {.host = "a.example.com", .paths = {"/v1/*"}}));
  EXPECT_FALSE(covers(wide, {.host = "a.example.com", .ports = {443}, .paths = {"/v1*"}}));
}

}  // namespace
}  // namespace cloche::net
