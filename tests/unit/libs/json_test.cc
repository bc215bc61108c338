#include "cloche/json.h"

#include "cloche/api/sandboxes.h"
#include "tests/unit/support.h"

namespace cloche {
namespace {

std::string refusal(std::string_view json) {
  return failure_of([json] { decode<api::CreateCall>(json, UnknownKeys::kRefuse); });
}

std::string refusal_of_spec(std::string_view spec) {
  return refusal(concat(R"({"caller": {}, "spec": )", spec, "}"));
}

TEST(Json, StructsRoundTrip) {
  const api::SandboxSpec spec{.image = "a\"\\\n\x01\u20ac",
                              .min_isolation = api::Isolation::kEmulatedVm,
                              .cpus = 2,
                              .ttl_seconds = 0.25,
                              .env = {{"A", "{"}, {"B:", "["}}};
  EXPECT_EQ(decode<api::SandboxSpec>(encode(spec)), spec);
}

TEST(Json, AnOptionalIsLeftOutUnlessItIsRequired) {
  EXPECT_THAT(encode(api::Sandbox()),
              AllOf(HasSubstr(R"("expires_at":null)"), testing::Not(HasSubstr("token"))));
}

TEST(Json, NullAndAbsentBothGiveTheDefault) {
  EXPECT_EQ(decode<api::Defaults>(R"({"cpus": null})"), api::Defaults());
  EXPECT_EQ(api::Defaults().memory_mb, 1024);
}

TEST(Json, PluginsIgnoreKeysFromNewerPeers) {
  EXPECT_EQ(decode<api::Credentials>(R"({"token": "t", "new": [1]})").token, "t");
}

TEST(Json, RefusalsNameThePlaceAndTheCause) {
  EXPECT_THAT(refusal_of_spec(R"({"memory": 1})"),
              AllOf(HasSubstr(R"("spec.memory")"), HasSubstr(R"(did you mean "memory_mb")")));
  EXPECT_THAT(refusal_of_spec(R"({"env": {"A": 1}})"),
              HasSubstr(R"("spec.env.A" must be a string)"));
  EXPECT_THAT(refusal_of_spec(R"({"cpus": 1.5})"), HasSubstr("whole number"));
  EXPECT_THAT(refusal_of_spec(R"({"cpus": 1e300})"), HasSubstr("whole number"));
  EXPECT_THAT(refusal_of_spec(R"({"cpus": 65})"), HasSubstr("at most 64"));
  EXPECT_THAT(refusal_of_spec(R"({"min_isolation": "KVM"})"), HasSubstr(R"(did you mean "kvm")"));
  EXPECT_THAT(refusal(R"({"spec": {}})"), HasSubstr(R"(needs the field "caller")"));
  EXPECT_THAT(refusal("{\n,"), HasSubstr("line 2"));
}

TEST(Json, NestingIsBounded) {
  const auto nested = [](std::size_t depth) {
    return std::string(depth, '[') + std::string(depth, ']');
  };
  EXPECT_EQ(decode<RawJson>(nested(kMaxJsonDepth), UnknownKeys::kRefuse).text,
            nested(kMaxJsonDepth));
  EXPECT_THAT(failure_of([&] { decode<RawJson>(nested(kMaxJsonDepth + 1), UnknownKeys::kRefuse); }),
              HasSubstr("nests deeper"));
}

TEST(Json, InvalidUtf8IsReplacedWithoutLosingItsNeighbours) {
  const auto cleaned = [](const std::string& bytes) { return decode<std::string>(encode(bytes)); };
  EXPECT_EQ(cleaned("a\xe2\x82"), "a\uFFFD");
  EXPECT_EQ(cleaned("\xe2\x82z"), "\uFFFDz");
  EXPECT_EQ(cleaned("\xed\xa0\x80"), "\uFFFD\uFFFD\uFFFD");  // A surrogate.
  EXPECT_EQ(cleaned("\xc0\xaf"), "\uFFFD\uFFFD");            // An overlong slash.
  EXPECT_EQ(cleaned("\U0010FFFF"), "\U0010FFFF");
}

TEST(Json, AnyBytesEncodeToValidJson) {
  for (int round = 0; round < 200; ++round) {
    EXPECT_TRUE(is_utf8(decode<std::string>(encode(random_bytes(64)))));
  }
}

TEST(Json, TheEndOfAValueIsFoundAcrossPiecesAndStrings) {
  JsonExtent extent;
  EXPECT_EQ(extent.feed(R"({"a": "}\)"), 9);
  EXPECT_FALSE(extent.ended());
  EXPECT_EQ(extent.feed(R"("}\\"} rest)"), 6);
  EXPECT_TRUE(extent.ended());
}

}  // namespace
}  // namespace cloche
