#include "bench/spawn.h"

#include <spawn.h>
#include <sys/wait.h>

#include <array>

#include "cloche/error.h"
#include "cloche/process.h"

namespace cloche::bench {

void spawn_and_wait(const std::vector<std::string>& argv) {
  std::array<char*, 1> no_env{};
  pid_t pid = 0;
  int status = 0;
  if (::posix_spawn(&pid, argv[0].c_str(), nullptr, nullptr, c_strings(argv).data(),
                    no_env.data()) != 0 ||
      ::waitpid(pid, &status, 0) < 0 || status != 0) {
    throw Error(Code::kInternal, concat("the baseline ", quote(join(argv, " ")), " failed"));
  }
}

}  // namespace cloche::bench
