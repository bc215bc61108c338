// events/1, doctor/1 and images/1: what the node itself asks of plugins.
#include <algorithm>

#include "cloche/api/doctor.h"
#include "cloche/api/events.h"
#include "cloche/api/images.h"
#include "cloche/random.h"
#include "contracts/suites.h"

namespace cloche::contracts {
namespace {

Task<> takes_every_event(Trial& trial) {
  for (const char* type : {"created", "hibernated", "archived", "woken", "deleted", "expired",
                           "lost", "from_a_later_revision"}) {
    const api::SandboxEvent event{.type = type, .sandbox = {.id = random_name()}};
    co_await trial.ask(api::events::kNotify, event);
  }
}

Task<> explains_its_findings(Trial& trial) {
  const api::Findings all = co_await trial.ask(api::doctor::kExamine, kNothing);
  for (const api::Finding& finding : all.findings) {
    expect(!finding.subject.empty() && !finding.detail.empty(), encode(finding),
           " lacks a subject or a detail");
  }
}

Task<> resolves_no_unknown_image(Trial& trial) {
  const api::ImageName unknown{.name = random_name()};
  co_await expect_failure(Code::kImageUnavailable, "`resolve`",
                          trial.ask(api::images::kResolve, unknown));

  const api::ImageDigest current = co_await trial.ask(api::images::kCurrent, unknown);
  expect(!current.digest, "an unknown name has a digest");
}

Task<> resolves_names_and_digests(Trial& trial) {
  const api::MachineOrder order = co_await Trial::order_for(std::nullopt);
  const api::ImageName name{.name = order.shape.image};
  const api::Image image = co_await trial.ask(api::images::kResolve, name);
  expect(std::filesystem::is_directory(image.tree) && std::filesystem::exists(image.erofs),
         "the files of ", encode(image), " are missing");

  const api::ImageDigest current = co_await trial.ask(api::images::kCurrent, name);
  const api::ImageDigests named = co_await trial.ask(api::images::kNamed, kNothing);
  expect(current.digest == image.digest && std::ranges::count(named.digests, image.digest) > 0,
         "`current` or `named` disagrees with `resolve`");

  const api::ImageDigests kept{.digests = {image.digest}};
  const api::ImageName digest{.name = image.digest};
  co_await trial.ask(api::images::kKeep, kept);
  const api::Image again = co_await trial.ask(api::images::kResolve, digest);
  expect_text("the image of its digest", again.digest, image.digest);
}

constexpr auto kEventsChecks =
    std::to_array<Check>({{"takes every event, known or not", takes_every_event}});

constexpr auto kDoctorChecks =
    std::to_array<Check>({{"explains its findings", explains_its_findings}});

constexpr auto kImagesChecks = std::to_array<Check>({
    {"refuses an unknown image", resolves_no_unknown_image},
    {"resolves the default image, by name and by digest", resolves_names_and_digests},
});

}  // namespace

constinit const Suite kEventsSuite{api::events::kInterface, kPromptSeconds, kEventsChecks};
constinit const Suite kDoctorSuite{api::doctor::kInterface, kPatientSeconds, kDoctorChecks};
constinit const Suite kImagesSuite{api::images::kInterface, kPatientSeconds, kImagesChecks};

}  // namespace cloche::contracts
