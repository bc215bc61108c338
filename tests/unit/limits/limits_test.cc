// Limits that no request reaches cheaply. docs/limits.md has them all.
#include <memory>

#include "guest/daemon/egress/names.h"
#include "plugins/tools/python/needs.h"
#include "sdk/cli/values.h"
#include "tests/unit/support.h"

namespace cloche {
namespace {

using namespace std::string_view_literals;

// The code in the answer to a query for a name with labels of these sizes, or -1 for no answer.
int dns_code_for(const std::vector<std::size_t>& labels) {
  std::string query("\x12\x34\1\0\0\1\0\0\0\0\0\0"sv);
  for (const std::size_t size : labels) {
    query.append(1, static_cast<char>(size)).append(size, 'x');
  }
  query.append("\0\0\1\0\1"sv);

  const auto names = std::make_unique<guest::Names>();
  const std::optional<std::string> reply = guest::answer_query(query, *names);
  return reply ? reply->at(3) & 0x0F : -1;
}

TEST(Limits, DnsLabelsAndNames) {
  EXPECT_EQ(dns_code_for({63}), 0);
  EXPECT_EQ(dns_code_for({64}), -1);
  EXPECT_EQ(dns_code_for({63, 63, 63, 61}), 0);
  EXPECT_EQ(dns_code_for({63, 63, 63, 62}), 3);
}

TEST(Limits, RememberedNames) {
  const auto names = std::make_unique<guest::Names>();
  const std::uint32_t oldest = names->address_of("oldest");
  for (int number = 1; number < 4096; ++number) {
    names->address_of(concat("name", number));
  }
  EXPECT_EQ(names->name_at(oldest), "oldest");

  EXPECT_EQ(names->address_of("newest"), oldest);
  EXPECT_EQ(names->name_at(oldest), "newest");
}

std::string list_of_packages(int count) {
  std::string list = "[";
  for (int number = 0; number < count; ++number) {
    list += concat(number == 0 ? "" : ",", "\"p", number, "\"");
  }
  return list + "]";
}

python::Needs needs_of(int in_block, int in_argument) {
  const std::string script =
      concat("# /// script\n# dependencies = ", list_of_packages(in_block), "\n# ///\n");
  return python::Needs::of(script, RawJson{list_of_packages(in_argument)}, {});
}

TEST(Limits, Dependencies) {
  EXPECT_EQ(needs_of(256, 256).requirements.size(), 256);
  EXPECT_THAT(failure_of([] { needs_of(257, 1); }), HasSubstr("more than 256"));
  EXPECT_THAT(failure_of([] { needs_of(1, 257); }), HasSubstr("more than 256"));
}

TEST(Limits, QuotedText) {
  const std::string text(200, 'x');
  EXPECT_EQ(quote(text), concat("\"", text, "\""));
  EXPECT_EQ(quote(text + "y"), concat("\"", text, "...\""));
}

TEST(Limits, QuantitiesInFlags) {
  EXPECT_EQ(cli::parse_seconds("1000000000000", "--ttl"), 1e12);
  EXPECT_THAT(failure_of([] { cli::parse_seconds("1000000000001", "--ttl"); }),
              StartsWith("invalid_argument"));
}

}  // namespace
}  // namespace cloche
