// cloche-bench: what `cloche bench` runs. It is apart so that a first `cloche run` need not build
// it.
//
//   cloche-bench json|table ROUNDS BACKEND_OR_EMPTY SUITE_OR_EMPTY MEBIBYTES
#include <algorithm>
#include <span>

#include "bench/scenarios.h"
#include "bench/test_node.h"
#include "sdk/cli/output.h"

namespace cloche::bench {
namespace {

std::vector<std::string> choose(std::vector<std::string> all, const std::string& only,
                                std::string_view flag) {
  if (only.empty()) {
    return all;
  }
  if (std::ranges::count(all, only) == 0) {
    throw Error(Code::kInvalidArgument,
                concat(flag, " takes ", join(all, " or "), ", not ", quote(only)));
  }
  return {only};
}

struct Suite {
  std::string name;
  void (*measure)(const std::string&, Plan, Report&);
  std::string only_backend;
  bool is_optional = false;  // It needs something that a working backend may lack.
};

// Starts come first, since transfers leave the kernel much to write back.
std::vector<Suite> all_suites() {
  return {{"start", measure_starts},
          {"snapshot", measure_snapshots},
          {"python", measure_python},
          {"egress", measure_egress},
          {"cluster", measure_cluster, "namespace", true},
          {"boot", measure_boots, "microvm", true},
          {"load", measure_load, "namespace"},
          {"transfer", measure_transfers},
          {"image", measure_images, "namespace"}};
}

std::vector<Suite> choose_suites(const std::string& only) {
  std::vector<Suite> suites = all_suites();
  std::vector<std::string> names;
  std::ranges::transform(suites, std::back_inserter(names), &Suite::name);
  names = choose(names, only, "--suite");
  std::erase_if(suites, [&](const Suite& one) { return std::ranges::count(names, one.name) == 0; });
  return suites;
}

void run_suite(const Suite& suite, const std::string& backend, Plan plan, Report& report) {
  if (backend == "container" ? suite.name == "start"
                             : suite.only_backend.empty() || suite.only_backend == backend) {
    cli::complain(concat("measuring ", backend, ": ", suite.name));
    backend == "container" ? measure_containers(plan, report)
                           : suite.measure(backend, plan, report);
  }
}

void run(std::span<char*> arguments) {
  if (arguments.size() != 6) {
    throw Error(Code::kInvalidArgument, "run the benchmark with `cloche bench`");
  }
  const Plan plan{.rounds = static_cast<int>(parse_integer(arguments[2]).value_or(1)),
                  .mebibytes = parse_integer(arguments[5]).value_or(1)};
  const auto backends = choose({"microvm", "namespace", "container"}, arguments[3], "--backend");
  const std::vector<Suite> suites = choose_suites(arguments[4]);

  TestNode::clean_up_on_interruption();
  Report report{.host = describe_host()};
  for (const Suite& suite : suites) {
    for (const std::string& backend : backends) {
      try {
        run_suite(suite, backend, plan, report);
      } catch (const Error& error) {
        const bool was_asked_for = (suite.is_optional ? suites.size() : backends.size()) == 1;
        if (error.code() != Code::kUnsupported || was_asked_for) {
          throw;
        }
        report.skipped[suite.is_optional ? suite.name : backend] = error.what();
      }
    }
  }

  if (arguments[1] == std::string_view("json")) {
    cli::print_line(encode(report));
  } else {
    print_report(report);
  }
}

}  // namespace
}  // namespace cloche::bench

int main(int argc, char** argv) {
  try {
    cloche::bench::run({argv, static_cast<std::size_t>(argc)});
    return 0;
  } catch (const std::exception& error) {
    cloche::cli::complain(error.what());
    return 1;
  }
}
