// The contract of each interface in api/interfaces, as checks that any provider must pass.
#pragma once

#include <array>
#include <span>

#include "contracts/trial.h"

namespace cloche::contracts {

// How long one check may take: without a sandbox, and with one that may have to boot.
inline constexpr unsigned kPromptSeconds = 10;
inline constexpr unsigned kPatientSeconds = 300;

struct Check {
  const char* promise;
  Task<> (*run)(Trial&);
};

struct Suite {
  const char* interface;
  unsigned seconds;
  std::span<const Check> checks;
};

// What holds for every interface, known to us or not.
Task<> refuses_unknown_method(Trial& trial, std::string interface);

extern const Suite kBackendSuite;
extern const Suite kBackendStorageSuite;
extern const Suite kClusterSuite;
extern const Suite kCommandsSuite;
extern const Suite kDoctorSuite;
extern const Suite kEgressPolicySuite;
extern const Suite kEgressSuite;
extern const Suite kEventsSuite;
extern const Suite kFilesSuite;
extern const Suite kGitSuite;
extern const Suite kGuestSuite;
extern const Suite kGuestTransportSuite;
extern const Suite kImagesSuite;
extern const Suite kLanguageServersSuite;
extern const Suite kMcpSuite;
extern const Suite kMetricsSuite;
extern const Suite kPoolSuite;
extern const Suite kPortsSuite;
extern const Suite kSecretsSuite;
extern const Suite kStoreSuite;
extern const Suite kToolboxSuite;
extern const Suite kToolsSuite;
extern const Suite kUsageSuite;

}  // namespace cloche::contracts
