#include "plugins/tools/python/requirement.h"

#include "plugins/tools/python/versions.h"
#include "tests/unit/support.h"

namespace cloche::python {
namespace {

std::string rewritten(std::string_view text) {
  return Requirement::parse(text).text();
}

std::string refusal_of(std::string_view text) {
  return failure_of([text] { Requirement::parse(text); });
}

std::vector<std::string> listed(std::string json) {
  std::vector<std::string> texts;
  for (const Requirement& one : parse_dependencies({std::move(json)})) {
    texts.push_back(one.text());
  }
  return texts;
}

bool admits(std::string_view specifiers, std::string_view version) {
  return Specifiers::parse_request(specifiers).admits(version);
}

TEST(Requirement, IsWrittenAnewInOneForm) {
  EXPECT_EQ(rewritten(" Ruamel_.-YAML "), "ruamel-yaml");
  EXPECT_EQ(rewritten("a [ Two , one ] >= 1.0 , < 2"), "a[one,two]>=1.0,<2");
  EXPECT_EQ(rewritten("a[] (==1.*)"), "a==1.*");
  EXPECT_EQ(rewritten("a==1!2.0RC1.post2.dev3+abc.1"), "a==1!2.0rc1.post2.dev3+abc.1");
  EXPECT_EQ(rewritten("a@https://example.com/a.whl"), "a @ https://example.com/a.whl");
}

TEST(Requirement, KeepsItsMarker) {
  for (const char* marker : {"python_version<'3.12'", "'linux' not in sys_platform",
                             R"((os_name == "posix" or extra == 'x') and os_name != 'a/b')"}) {
    EXPECT_EQ(rewritten(concat("a>1;", marker)), concat("a>1 ; ", marker));
  }
}

TEST(Requirement, IsNeverAnOptionAPathOrTwoLines) {
  EXPECT_THAT(refusal_of(" --index-url=x"), HasSubstr("looks like an option"));
  for (const char* text : {"./a", "/a.whl", "git+https://example.com/a", "file:a"}) {
    EXPECT_THAT(refusal_of(text), HasSubstr("is a URL or a path")) << text;
  }
  EXPECT_THAT(refusal_of("a\n--pre"), HasSubstr("must be one line"));
}

TEST(Requirement, ThatBreaksTheGrammarIsRefusedWithItsText) {
  for (const char* text :
       {".", "a-", "a b", "a=1", "a>=", "a>=x", "a>1 <2", "a~=1", "a>=1.*", "a[b", "a[b c]", "a(>1",
        "a @", "a;", "a; colour=='red'", "a; (os_name=='x'", "a; os_name=='x", "a>1 --hash=b"}) {
    EXPECT_THAT(refusal_of(text), AllOf(StartsWith("invalid_argument"), HasSubstr(quote(text))));
  }
}

TEST(Requirement, MayBeAsLongAsTheLimitAndNoLonger) {
  EXPECT_EQ(rewritten(std::string(2048, 'a')).size(), 2048);
  EXPECT_THAT(refusal_of(std::string(2049, 'a')), HasSubstr("at most 2048"));
}

TEST(Dependencies, ComeInEveryFormThatModelsSend) {
  for (const char* json : {R"(["a[x,y]", "b>=1,<3", ""])", R"("[\"a[x,y]\", \"b>=1,<3\"]")",
                           R"("['a[x,y]', 'b>=1,<3']")", R"("a[x, y], b>=1, <3")",
                           R"("a[x,y] b >= 1,<3")", R"("a[x,y]\r\nb>=1,<3\n")"}) {
    EXPECT_THAT(listed(json), ElementsAre("a[x,y]", "b>=1,<3")) << json;
  }
  EXPECT_THAT(listed(R"("")"), ElementsAre());
  EXPECT_THAT(failure_of([] { listed(R"({"a": 1})"); }), HasSubstr("must be an array of strings"));
}

TEST(Dependencies, MayBeAsLongAsTheLimitAndNoLonger) {
  const auto padded = [](std::size_t size) {
    return concat("\"a", std::string(size - 3, ' '), "\"");
  };
  EXPECT_THAT(listed(padded(16384)), ElementsAre("a"));
  EXPECT_THAT(failure_of([&] { listed(padded(16385)); }), StartsWith("too_large"));
}

TEST(Specifiers, CompareReleasesByNumber) {
  EXPECT_TRUE(admits("", "3.11.2"));
  EXPECT_TRUE(admits(">=3.9", "3.11.2"));
  EXPECT_TRUE(admits("==3.11", "3.11.0"));
  EXPECT_FALSE(admits("==3.11", "3.11.2"));
  EXPECT_TRUE(admits(">3.11", "3.11.2"));
  EXPECT_FALSE(admits("<=3.11", "3.11.2"));
  EXPECT_FALSE(admits(">=3.9, !=3.11.*", "3.11.2"));
  EXPECT_FALSE(admits(">=1!1", "3.11.2"));
}

TEST(Specifiers, ACompatibleReleaseKeepsAllButItsLastNumber) {
  EXPECT_TRUE(admits("~=3.11", "3.13.0"));
  EXPECT_FALSE(admits("~=3.11.1", "3.12.0"));
  EXPECT_FALSE(admits("~=3.11.1", "3.11.0"));
}

TEST(Specifiers, ABareVersionIsAPrefix) {
  EXPECT_TRUE(admits("3.1", "3.1.5"));
  EXPECT_FALSE(admits("3.1", "3.11.2"));
}

TEST(Specifiers, MayNameAPreReleaseButAdmitNone) {
  EXPECT_TRUE(admits(">3.13.0rc1", "3.13.0"));
  EXPECT_FALSE(admits(">=3.13.0.post1", "3.13.0"));
  EXPECT_FALSE(admits(">=3.13", "3.15.0a1"));
}

}  // namespace
}  // namespace cloche::python
