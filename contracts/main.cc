// cloche-check: a private node that runs the contract suites on one plugin, and ends. People start
// it through `cloche plugin check`.
//
//   cloche-check PLUGIN_FILE DATA_DIR OVERRIDES_JSON [CONFIG_FILE]
#include <algorithm>
#include <array>
#include <cstdio>

#include "cloche/api/plugin.h"
#include "cloche/api/pool.h"
#include "contracts/report.h"
#include "contracts/suites.h"
#include "core/loader/library.h"
#include "core/node.h"

namespace cloche::contracts {
namespace {

constexpr unsigned kStartSeconds = 60;

constexpr std::array kSuites{&kBackendSuite, &kBackendStorageSuite,
                             &kClusterSuite, &kCommandsSuite,
                             &kDoctorSuite,  &kEgressPolicySuite,
                             &kEgressSuite,  &kEventsSuite,
                             &kFilesSuite,   &kGitSuite,
                             &kGuestSuite,   &kGuestTransportSuite,
                             &kImagesSuite,  &kLanguageServersSuite,
                             &kMcpSuite,     &kMetricsSuite,
                             &kPoolSuite,    &kPortsSuite,
                             &kSecretsSuite, &kStoreSuite,
                             &kToolboxSuite, &kToolsSuite,
                             &kUsageSuite};

Path bundled() {
  return this_program().parent_path() / "plugins";
}

bool is_same_file(const Path& one, const Path& other) {
  std::error_code missing;
  return std::filesystem::equivalent(one, other, missing);
}

// Has the node load the file, with any settings that the config has for it. Returns its instance.
std::string enlist(const Path& file, core::NodeConfig& config) {
  for (const auto& [name, entry] : config.plugins) {
    if (entry.library && is_same_file(*entry.library, file)) {
      return name;
    }
  }

  std::string name = core::load_library(file).name;
  if (!is_same_file(file.parent_path(), bundled())) {
    config.plugins[name].library = file;
  }
  return name;
}

// A node has one pool, so another takes the place of ours.
void make_room_for(const Path& file, core::NodeConfig& config) {
  const std::vector<std::string> provides = core::names_in(core::load_library(file).provides);
  if (const Path ours = bundled() / "pool.so";
      std::ranges::count(provides, api::pool::kInterface) > 0 && std::filesystem::exists(ours) &&
      !is_same_file(file, ours)) {
    config.plugins["pool"].enabled = false;
  }
}

class Examiner {
 public:
  Examiner(Report& report, const core::Router& router) : report_(&report), router_(&router) {}

  Task<> examine(Trial& trial, std::string interface) {
    report_->begin(interface, "refuses an unknown method, and closes its descriptors",
                   kPromptSeconds);
    co_await judge(refuses_unknown_method(trial, interface));

    bool has_suite = false;
    for (const Suite* suite : kSuites) {
      for (const Check& check : suite->checks) {
        if (suite->interface == interface) {
          has_suite = true;
          report_->begin(interface, check.promise, suite->seconds);
          co_await judge(check.run(trial));
        }
      }
    }
    if (!has_suite) {
      report_->begin(interface, "keeps its contract", kPromptSeconds);
      report_->end(Verdict::kSkipped, "this Cloche has no suite for that interface");
    }
  }

 private:
  Task<> judge(Task<> check) {
    const std::int64_t strays = router_->stray_answers();
    try {
      co_await check;
      co_await yield();
      expect(router_->stray_answers() == strays, "it answered a call twice");
      report_->end(Verdict::kPassed);
    } catch (const Inapplicable& reason) {
      report_->end(Verdict::kSkipped, reason.what());
    } catch (const Error& error) {
      report_->end(Verdict::kFailed, concat(name_of(error.code()), ": ", error.what()));
    } catch (const std::exception& breach) {
      report_->end(Verdict::kFailed, breach.what());
    }
  }

  Report* report_;
  const core::Router* router_;
};

Task<> examine(std::string name, Path scratch, Report& report, const core::Router& router) {
  const api::NodeInfo node = co_await call(api::node::kInfo, kNothing);
  const api::PluginStatus subject =
      *std::ranges::find(node.plugins, name, &api::PluginStatus::name);
  expect(subject.state == api::PluginState::kRunning,
         "it was skipped, so nothing could be checked: ", subject.reason);
  expect(router.stray_answers() == 0, "it answered a call twice");
  report.end(Verdict::kPassed);

  Trial trial(subject, std::move(scratch));
  Examiner examiner(report, router);
  for (const std::string& interface : subject.provides) {
    co_await examiner.examine(trial, interface);
  }
  report.begin(api::plugin::kInterface, "stops", kStartSeconds);
}

void run(std::span<char*> arguments, Report& report) {
  core::Options options = core::read_options(core::Mode::kPrivate, arguments.subspan(2));
  core::NodeConfig config = core::read_config(options.config_file);
  const Path file = std::filesystem::absolute(arguments[1]);
  const std::string name = enlist(file, config);
  make_room_for(file, config);

  options.errand = [&](const core::Router& router) {
    return examine(name, options.data_dir / "trial", report, router);
  };
  const std::vector<std::string> troubles = core::run_node(options, std::move(config));
  expect(troubles.empty(), join(troubles, "\n"));
}

}  // namespace
}  // namespace cloche::contracts

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape): only without a stdout.
  using namespace cloche::contracts;
  if (argc < 4) {
    std::fputs("cloche: start this with `cloche plugin check`\n", stderr);
    return EXIT_FAILURE;
  }

  Report report;
  try {
    report.begin(cloche::api::plugin::kInterface, "loads and starts", kStartSeconds);
    run({argv, static_cast<std::size_t>(argc)}, report);
    report.end(Verdict::kPassed);
  } catch (const std::exception& error) {
    report.end(Verdict::kFailed, error.what());
  }
}
