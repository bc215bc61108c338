// cloched: the node. People start it through `cloche`, which has the public flags.
//
//   cloched serve|private|plugins|doctor DATA_DIR OVERRIDES_JSON [CONFIG_FILE]
#include <cstdio>
#include <span>

#include "cloche/environment.h"
#include "cloche/error.h"
#include "core/node.h"

namespace cloche::core {
namespace {

constexpr int kExitFailed = 125;

void run(std::span<char*> arguments) {
  const std::map<std::string_view, Mode> modes{{"serve", Mode::kServe},
                                               {"private", Mode::kPrivate},
                                               {"plugins", Mode::kPlugins},
                                               {"doctor", Mode::kDoctor}};
  if (arguments.size() < 4 || !modes.contains(arguments[1])) {
    throw Error(Code::kInvalidArgument, "start a node with `cloche serve`");
  }

  Options options = read_options(modes.at(arguments[1]), arguments.subspan(2));
  if (!options.config_file) {
    options.config_file = default_config_file();
  }
  run_node(options, read_config(options.config_file));
}

}  // namespace
}  // namespace cloche::core

int main(int argc, char** argv) {
  try {
    cloche::core::run({argv, static_cast<std::size_t>(argc)});
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "cloche: %s\n", error.what());
    return cloche::core::kExitFailed;
  }
}
