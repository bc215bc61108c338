#include "libs/oci/reference.h"

#include "tests/unit/support.h"

namespace cloche::oci {
namespace {

std::string in_full(std::string_view text) {
  const std::optional<Reference> reference = Reference::parse(text);
  return reference ? concat(reference->registry, " ", reference->in_full()) : "refused";
}

TEST(Reference, TellsARegistryFromAPath) {
  EXPECT_EQ(in_full("app"), " app:latest");
  EXPECT_EQ(in_full("app:V1.0"), " app:V1.0");
  EXPECT_EQ(in_full("team/app"), " team/app:latest");
  EXPECT_EQ(in_full("localhost/app"), "localhost localhost/app:latest");
  EXPECT_EQ(in_full("Example.COM:5000/a/b:1"), "example.com:5000 example.com:5000/a/b:1");
  EXPECT_EQ(in_full("[::1]:5000/app"), "[::1]:5000 [::1]:5000/app:latest");
}

TEST(Reference, ADigestOutranksATag) {
  const std::string digest = "sha256:" + std::string(64, 'a');
  EXPECT_EQ(in_full("app:1@" + digest), " app@" + digest);
  EXPECT_EQ(in_full(digest), "refused");
}

TEST(Reference, RefusesWhatCouldBeAPathAnOptionOrAnotherName) {
  for (const char* text : {"", ".", "..", "../app", "a/../b", "/app", "app/", "a//b", "-app", "App",
                           "a+b", "app:", "app:a:b", "app@sha256:abc", "a b", "host:port/app"}) {
    EXPECT_EQ(in_full(text), "refused") << text;
  }
  EXPECT_NE(in_full(std::string(kMaxReferenceBytes, 'a')), "refused");
  EXPECT_EQ(in_full(std::string(kMaxReferenceBytes + 1, 'a')), "refused");
}

TEST(Reference, AScopeEndsAtAWholePart) {
  const Reference reference = Reference::parse("example.com/team/app:1").value_or(Reference());
  for (const char* scope : {"example.com", "example.com/team", "example.com/team/app"}) {
    EXPECT_TRUE(reference.is_within(scope)) << scope;
  }
  for (const char* scope : {"example.co", "example.com:443", "example.com/te", "team", ""}) {
    EXPECT_FALSE(reference.is_within(scope)) << scope;
  }
}

}  // namespace
}  // namespace cloche::oci
