#include "core/host/host.h"
#include "core/sandboxes/table.h"
#include "core/sandboxes/tokens.h"
#include "tests/unit/support.h"

namespace cloche::core {
namespace {

TEST(Tokens, ASandboxsTokenOpensThatSandboxAlone) {
  const Tokens tokens("admin", std::nullopt);
  const api::Caller caller = tokens.authenticate(tokens.for_sandbox("one"));

  EXPECT_NO_THROW(require_access(caller, "one"));
  EXPECT_THAT(failure_of([&] { require_access(caller, "two"); }), StartsWith("permission_denied"));
  EXPECT_THAT(failure_of([&] { require_admin(caller); }), StartsWith("permission_denied"));
}

TEST(Tokens, NearMissesAreRefused) {
  const Tokens tokens("admin", std::nullopt);
  const std::string real = tokens.for_sandbox("one");
  const std::vector<std::string> misses{"",
                                        "_",
                                        "admi",
                                        "admin_",
                                        "one",
                                        "one_",
                                        "two" + real.substr(3),
                                        real + "0",
                                        Tokens("admin", std::nullopt).for_sandbox("one")};

  for (const std::string& token : misses) {
    EXPECT_THAT(failure_of([&] { std::ignore = tokens.authenticate(token); }),
                StartsWith("unauthenticated"))
        << token;
  }
}

TEST(Tokens, ATicketHoldsUntilItsExpiryAndNoPartOfItCanChange) {
  const Tokens tokens("admin", std::nullopt);
  const std::string ticket = tokens.grant_port("one", 8000, 5000).ticket;

  EXPECT_EQ(tokens.check_ticket(ticket, 4999).port, 8000);
  EXPECT_THAT(failure_of([&] { std::ignore = tokens.check_ticket(ticket, 5000); }),
              HasSubstr("expired"));
  for (std::size_t index = 0; index < ticket.size(); ++index) {
    std::string forged = ticket;
    forged[index] = forged[index] == '9' ? '8' : '9';
    EXPECT_THAT(failure_of([&] { std::ignore = tokens.check_ticket(forged, 0); }),
                StartsWith("permission_denied"));
  }
}

TEST(Tokens, TheyHoldAcrossARestart) {
  const ScratchFolder data;
  const std::string token = Tokens(std::nullopt, data.path()).for_sandbox("one");
  const std::string admin(trim(read_file(data / "token")));

  const Tokens restarted(std::nullopt, data.path());
  EXPECT_EQ(restarted.authenticate(token).sandbox_id, "one");
  EXPECT_TRUE(restarted.authenticate(admin).admin);
}

class Records : public testing::Test {
 protected:
  void TearDown() override { host.run(tasks.stop()); }

  static EntryPtr store(Table& table, const Record& record) {
    EntryPtr entry = table.add(record);
    table.save(entry, record);
    return entry;
  }

  ScratchFolder data;
  Host host;
  TaskGroup tasks;
};

TEST_F(Records, WhatWasSavedComesBackAndWhatWasErasedDoesNot) {
  const Record kept{.id = "kept",
                    .state = api::SandboxState::kRunning,
                    .env = {{"A", "b"}},
                    .expires_ms = 1,
                    .idempotency_key = "key"};
  {
    Table table(data / "state.db", tasks);
    store(table, kept);
    table.erase(store(table, {.id = "erased"}));
    table.add({.id = "never-saved"});
  }

  const Table reopened(data / "state.db", tasks);
  ASSERT_EQ(reopened.entries().size(), 1);
  EXPECT_EQ(reopened.with_idempotency_key(std::nullopt, "key")->record, kept);
}

TEST_F(Records, TheLogIsCopiedIntoTheDatabaseInTheBackground) {
  Table table(data / "state.db", tasks);
  for (int number = 0; number < 1500; ++number) {
    store(table, {.id = concat(number)});
  }
  host.run(tasks.stop());
  EXPECT_GT(std::filesystem::file_size(data / "state.db"), 100'000);
}

TEST_F(Records, OnlyTheLatestEndedSandboxesAreRemembered) {
  Table table(std::nullopt, tasks);
  for (std::size_t number = 0; number <= kMaxEnded; ++number) {
    store(table, {.id = concat(number), .state = api::SandboxState::kExpired});
  }
  EXPECT_THAT(failure_of([&] { table.find("0")->require_usable(); }), StartsWith("not_found"));
  EXPECT_THAT(failure_of([&] { table.find("1")->require_usable(); }),
              StartsWith("sandbox_expired"));
}

TEST(Views, TimesAreRfc3339InUtc) {
  EXPECT_EQ(view_of({.created_ms = 86'400'007}).created_at, "1970-01-02T00:00:00.007Z");
}

}  // namespace
}  // namespace cloche::core
