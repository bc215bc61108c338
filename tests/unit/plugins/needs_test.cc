#include "plugins/tools/python/needs.h"

#include "tests/unit/support.h"

namespace cloche::python {
namespace {

using testing::Contains;
using testing::IsEmpty;
using testing::Not;

// The block begins at line 2.
std::string script_with(std::string_view toml) {
  std::string script = "import os\n# /// script\n";
  for (const std::string_view line : split(toml, "\n")) {
    script += concat("# ", line, "\n");
  }
  return script + "# ///\nprint(1)\n";
}

Needs needs_of(std::string_view script, const Config& config = {}) {
  return Needs::of(script, std::nullopt, config);
}

std::string refusal_of_script(std::string_view script) {
  return failure_of([script] { needs_of(script); });
}

TEST(Needs, AreReadFromTheBlockHoweverTheFileWasSaved) {
  const Needs needs = needs_of(
      "\xEF\xBB\xBF# /// script\r\n# requires-python = '>= 3.11'\r\n#\r\n# dependencies = [\r\n"
      "#   'Rich',  # for colour\r\n#   \"a<2\",\r\n# ]\r\n# ///");
  EXPECT_EQ(needs.requires_python, ">=3.11");
  EXPECT_THAT(needs.requirements, ElementsAre("a<2", "rich"));
  EXPECT_THAT(needs.warnings, IsEmpty());
}

TEST(Needs, ABlockEndsAtItsLastFence) {
  const Needs needs = needs_of(script_with("dependencies = ['a']\ntool.x = '''\n///\n'''"));
  EXPECT_THAT(needs.requirements, ElementsAre("a"));
}

TEST(Needs, AnUnclosedBlockIsIgnoredWithAWarning) {
  const Needs needs = needs_of("# /// script\n# dependencies = ['a']\n\n# ///\n");
  EXPECT_THAT(needs.requirements, IsEmpty());
  EXPECT_THAT(needs.warnings, ElementsAre(HasSubstr("line 1 was ignored")));
}

TEST(Needs, AStartThatIsNearlyRightGetsAWarning) {
  for (const char* start : {"# /// script ", "#/// script", "  # /// script"}) {
    EXPECT_THAT(needs_of(concat(start, "\n# dependencies = ['a']\n# ///\n")).warnings,
                ElementsAre(HasSubstr("must be exactly")));
  }
}

TEST(Needs, OtherBlocksAndIndentedOnesAreNotRead) {
  EXPECT_THAT(needs_of("# /// other\n# dependencies = ['a']\n# ///\n").requirements, IsEmpty());
  EXPECT_THAT(needs_of(" # /// script\n # dependencies = ['a']\n # ///\n").requirements, IsEmpty());
}

TEST(Needs, AFaultIsNamedWithTheScriptsOwnLine) {
  EXPECT_THAT(refusal_of_script(script_with("a = 1\nb = = 2")),
              HasSubstr("line 4: it is not valid TOML"));
  EXPECT_THAT(refusal_of_script(script_with("dependencies = 'a'")), HasSubstr("must be an array"));
  EXPECT_THAT(refusal_of_script(script_with("dependencies = [\n'a',\n'-e',\n]")),
              AllOf(HasSubstr("line 5"), HasSubstr("looks like an option")));
  EXPECT_THAT(refusal_of_script(script_with("requires-python = '3.11'")),
              HasSubstr("requires-python"));
  EXPECT_THAT(refusal_of_script(script_with("") + script_with("")),
              HasSubstr("line 6: there is a second"));
}

TEST(Needs, AMisspeltKeyGetsTheRightOne) {
  EXPECT_THAT(needs_of(script_with("requires_python = '>=3'")).warnings,
              ElementsAre(HasSubstr("requires-python")));
}

TEST(Needs, NoNestingThatFitsTheLimitExhaustsTheStack) {
  const auto dotted = [](std::size_t parts) {
    return script_with(concat("tool.", join(std::vector<std::string>(parts, "a"), "."), " = 1"));
  };
  EXPECT_THAT(needs_of(dotted(8000)).requirements, IsEmpty());
  EXPECT_THAT(refusal_of_script(dotted(8200)), HasSubstr("over the limit"));
  EXPECT_THAT(refusal_of_script(script_with("a = " + std::string(8000, '['))),
              HasSubstr("not valid TOML"));
}

TEST(Needs, TheArgumentWinsOverTheBlock) {
  const Needs needs = Needs::of(script_with("dependencies = ['My_Pkg==1', 'other']"),
                                RawJson{R"(["my.pkg==2", "extra"])"}, {});
  EXPECT_THAT(needs.requirements, ElementsAre("extra", "my-pkg==2", "other"));
}

TEST(Needs, AUrlTakesConsentWhereverItIsWritten) {
  for (const char* toml : {"dependencies = ['a @ https://example.com/a.whl']",
                           "dependencies = ['a>1']\n"
                           "tool.uv.sources.A = {url = 'https://example.com/a.whl'}"}) {
    EXPECT_THAT(refusal_of_script(script_with(toml)),
                AllOf(StartsWith("permission_denied"), HasSubstr("--allow-url-requirements")));
    EXPECT_THAT(needs_of(script_with(toml), {.allow_url_requirements = true}).requirements,
                ElementsAre("a @ https://example.com/a.whl"));
  }
}

TEST(Needs, AnIndexTakesConsentAndIsNeverAnOptionOfItsOwn) {
  const std::map<std::string, std::string> options{
      {"tool.uv.index = [{url = '-x'}]", "--index=-x"},
      {"tool.uv.index = [{url = '-x', default = true}]", "--default-index=-x"},
      {"tool.uv.index-url = '-x'", "--default-index=-x"},
      {"tool.uv.extra-index-url = ['-x']", "--index=-x"},
      {"tool.uv.find-links = ['-x']", "--find-links=-x"}};
  for (const auto& [toml, option] : options) {
    EXPECT_THAT(refusal_of_script(script_with(toml)), HasSubstr("--allow-script-indexes"));
    EXPECT_THAT(needs_of(script_with(toml), {.allow_script_indexes = true}).uv_options,
                Contains(option));
  }
}

TEST(Needs, OnlyTheOperatorAllowsSourceBuilds) {
  const std::string script = script_with("tool.uv.no-binary = true");
  EXPECT_THAT(needs_of(script).uv_options, ElementsAre("--only-binary=:all:"));
  EXPECT_THAT(needs_of(script).warnings, Not(IsEmpty()));
  EXPECT_THAT(needs_of(script, {.allow_source_builds = true}).uv_options, IsEmpty());
}

}  // namespace
}  // namespace cloche::python
