// cloche-bench: what `cloche bench` runs. It is apart so that a first `cloche run` need not build
// it.
//
//   cloche-bench json|table ROUNDS BACKEND_OR_EMPTY SUITE_OR_EMPTY MEBIBYTES
#include <algorithm>
#include <map>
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

void run(std::span<char*> arguments) {
  if (arguments.size() != 6) {
    throw Error(Code::kInvalidArgument, "run the benchmark with `cloche bench`");
  }
  const Plan plan{.rounds = static_cast<int>(parse_integer(arguments[2]).value_or(1)),
                  .mebibytes = parse_integer(arguments[5]).value_or(1)};
  const auto backends = choose({"microvm", "namespace", "container"}, arguments[3], "--backend");
  const auto suites =
      choose({"start", "snapshot", "python", "egress", "transfer", "image", "cluster"},
             arguments[4], "--suite");

  const std::map<std::string, void (*)(const std::string&, Plan, Report&)> measures{
      {"start", measure_starts},   {"snapshot", measure_snapshots}, {"python", measure_python},
      {"egress", measure_egress},  {"transfer", measure_transfers}, {"image", measure_images},
      {"cluster", measure_cluster}};

  // Starts come first, since transfers leave the kernel much to write back.
  TestNode::clean_up_on_interruption();
  Report report{.host = describe_host()};
  for (const std::string& suite : suites) {
    for (const std::string& backend : backends) {
      if ((backend == "container" && suite != "start") ||
          ((suite == "image" || suite == "cluster") && backend != "namespace")) {
        continue;
      }
      try {
        cli::complain(concat("measuring ", backend, ": ", suite));
        backend == "container" ? measure_containers(plan, report)
                               : measures.at(suite)(backend, plan, report);
      } catch (const Error& error) {
        if (error.code() != Code::kUnsupported ||
            (backends.size() == 1 && (suite != "cluster" || suites.size() == 1))) {
          throw;
        }
        report.skipped[suite == "cluster" ? suite : backend] = error.what();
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
