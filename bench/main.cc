// cloche-bench: what `cloche bench` runs. It is apart so that a first `cloche run` need not build
// it.
//
//   cloche-bench json|table ROUNDS BACKEND_OR_EMPTY
#include <map>
#include <span>

#include "bench/scenarios.h"
#include "bench/test_node.h"
#include "sdk/cli/output.h"

namespace cloche::bench {
namespace {

void run(std::span<char*> arguments) {
  if (arguments.size() != 4) {
    throw Error(Code::kInvalidArgument, "run the benchmark with `cloche bench`");
  }
  const auto rounds = static_cast<int>(parse_integer(arguments[2]).value_or(1));
  const std::string only = arguments[3];

  const std::map<std::string, void (*)(int, Report&)> backends{{"microvm", measure_microvm},
                                                               {"namespace", measure_namespace}};
  if (!only.empty() && !backends.contains(only)) {
    throw Error(Code::kInvalidArgument,
                concat("--backend takes microvm or namespace, not ", quote(only)));
  }

  TestNode::clean_up_on_interruption();
  Report report{.host = describe_host()};
  for (const auto& [backend, measure] : backends) {
    try {
      if (only.empty() || only == backend) {
        cli::complain(concat("measuring ", backend));
        measure(rounds, report);
      }
    } catch (const Error& error) {
      if (error.code() != Code::kUnsupported || only == backend) {
        throw;
      }
      report.skipped[backend] = error.what();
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
