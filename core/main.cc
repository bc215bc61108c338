// cloched: the node. People start it through `cloche`, which has the public flags.
//
//   cloched serve|private|plugins|doctor DATA_DIR OVERRIDES_JSON [CONFIG_FILE]
#include <cstdio>
#include <cstdlib>
#include <span>

#include "cloche/environment.h"
#include "cloche/error.h"
#include "core/node.h"

namespace cloche::core {
namespace {

constexpr int kExitFailed = 125;

Options read_options(std::span<char*> arguments) {
  const std::map<std::string_view, Mode> modes{{"serve", Mode::kServe},
                                               {"private", Mode::kPrivate},
                                               {"plugins", Mode::kPlugins},
                                               {"doctor", Mode::kDoctor}};
  if (arguments.size() < 4 || !modes.contains(arguments[1])) {
    throw Error(Code::kInvalidArgument, "start a node with `cloche serve`");
  }

  Options options{
      .mode = modes.at(arguments[1]),
      .config_file = arguments.size() > 4 ? arguments[4] : default_config_file(),
      .data_dir = std::filesystem::absolute(arguments[2]),
      .overrides = decode<std::map<std::string, RawJson>>(arguments[3]),
      .admin_token = variable("CLOCHE_TOKEN"),
  };

  // No program that the node starts has any use for it.
  ::unsetenv("CLOCHE_TOKEN");
  return options;
}

}  // namespace
}  // namespace cloche::core

int main(int argc, char** argv) {
  try {
    cloche::core::run_node(cloche::core::read_options({argv, static_cast<std::size_t>(argc)}));
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "cloche: %s\n", error.what());
    return cloche::core::kExitFailed;
  }
}
