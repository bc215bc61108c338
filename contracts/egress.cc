// egress-policy/1, secrets/1 and egress/1. No check opens a connection.
#include "cloche/api/egress_policy.h"
#include "cloche/api/secrets.h"
#include "cloche/random.h"
#include "contracts/suites.h"

namespace cloche::contracts {
namespace {

// A policy may wait for a person, and a provider for a server. Then it must heed a cancel.
constexpr auto kPatience = std::chrono::milliseconds(500);

constexpr int kCallsAtOnce = 32;

Task<> decide(Trial& trial, api::Question question) {
  api::Decision decision;
  co_await ends_within(kPatience, keep(trial.ask(api::egress_policy::kDecide, question), decision));
  expect(decision.verdict != api::Ruling::kDeny || !decision.reason.empty(), "it denied ",
         question.host, " without a reason, which is all that the sandbox is told");
}

api::Question about(std::string host) {
  return {.sandbox = {.id = random_name()}, .host = std::move(host), .port = 443};
}

Task<> decides_connections(Trial& trial) {
  return all_of(decide(trial, about("example.com")), decide(trial, about("192.0.2.1")),
                decide(trial, about("2001:db8::1")));
}

Task<> decides_requests(Trial& trial) {
  api::Question question = about("example.com");
  question.sandbox.tenant = "tenant";
  question.sandbox.labels = {{"label", "\"\u00e9\"\n"}};
  question.sandbox.egress.allow.push_back({.host = "*.example.com", .methods = {"GET"}});
  question.method = "POST";
  question.path = "/a%20b";
  return decide(trial, question);
}

Task<> decides_many_at_once(Trial& trial) {
  std::vector<Task<>> decisions;
  decisions.reserve(kCallsAtOnce);
  for (int count = 0; count < kCallsAtOnce; ++count) {
    decisions.push_back(decide(trial, about(concat("host", count % 2, ".example.com"))));
  }
  return all_of(std::move(decisions));
}

Task<> look_up(Trial& trial, std::string key) {
  const api::SecretKey secret{.key = std::move(key)};
  api::SecretValue found;
  try {
    const bool has_answered =
        co_await ends_within(kPatience, keep(trial.ask(api::secrets::kGet, secret), found));
    expect(!has_answered || !found.value.empty(), "the unknown key ", quote(secret.key),
           " gave an empty value, which would be sent; fail with not_found");
  } catch (const Error& error) {
    expect(error.code() != Code::kUnsupported, "`get` is unsupported: ", error.what());
  }
}

Task<> takes_unknown_keys(Trial& trial) {
  std::vector<Task<>> lookups;
  lookups.reserve(kCallsAtOnce);
  for (int count = 0; count < kCallsAtOnce; ++count) {
    lookups.push_back(look_up(trial, random_name()));
  }
  return all_of(std::move(lookups));
}

Task<> takes_odd_keys(Trial& trial) {
  return all_of(look_up(trial, ""), look_up(trial, "\"\\\n\u00e9%s"),
                look_up(trial, std::string(kChunkSize, 'k')));
}

Task<> has_steady_trust(Trial& trial) {
  const api::Trust first = co_await trial.ask(api::egress::kTrust, kNothing);
  const api::Trust second = co_await trial.ask(api::egress::kTrust, kNothing);
  expect(first == second, "the certificates changed");
  expect((first.roots + first.own).find("PRIVATE KEY") == std::string::npos,
         "a private key would go to guests");
}

Task<> admits_no_more_than_allowed(Trial& trial) {
  api::EgressRequest request;
  const api::Admission nothing = co_await trial.ask(api::egress::kAdmit, request);
  expect(nothing == api::Admission(), "asking for nothing gave ", encode(nothing));

  request.within.emplace();
  request.egress.allow.push_back({.host = "example.com"});
  co_await expect_failure(Code::kPermissionDenied, "a rule beyond `within`",
                          trial.ask(api::egress::kAdmit, request));
}

Task<> serves_until_cancelled(Trial& trial) {
  const api::Machine machine = co_await trial.machine();
  const api::EgressOrder order{.sandbox = {.id = machine.id}, .channel = machine.channel};
  const bool has_ended =
      co_await ends_within(kPatience, discard(trial.ask(api::egress::kServe, order)));
  expect(!has_ended, "`serve` replied while the sandbox ran");

  co_await trial.ask(api::egress::kUpdate, order.sandbox);
  const api::Denials denials = co_await trial.ask(api::egress::kDenials, order.sandbox);
  expect(denials.denied.empty(), "a sandbox that did nothing has denials");
}

constexpr auto kPolicyChecks = std::to_array<Check>({
    {"decides a connection to a name or an address, or heeds a cancel", decides_connections},
    {"decides a request, or heeds a cancel", decides_requests},
    {"takes many questions at once", decides_many_at_once},
});

constexpr auto kSecretsChecks = std::to_array<Check>({
    {"answers many unknown keys at once, and none with an empty value", takes_unknown_keys},
    {"answers an empty, an odd and a long key", takes_odd_keys},
});

constexpr auto kEgressChecks = std::to_array<Check>({
    {"gives the same certificates each time, and no key", has_steady_trust},
    {"admits no more than was asked for and allowed", admits_no_more_than_allowed},
    {"serves a sandbox until it is cancelled", serves_until_cancelled},
});

}  // namespace

constinit const Suite kEgressPolicySuite{api::egress_policy::kInterface, kPromptSeconds,
                                         kPolicyChecks};
constinit const Suite kSecretsSuite{api::secrets::kInterface, kPromptSeconds, kSecretsChecks};
constinit const Suite kEgressSuite{api::egress::kInterface, kPatientSeconds, kEgressChecks};

}  // namespace cloche::contracts
