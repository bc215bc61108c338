#include "bench/spawn.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>

#include "cloche/error.h"
#include "cloche/files.h"
#include "cloche/process.h"

namespace cloche::bench {

void spawn_and_wait(const std::vector<std::string>& argv) {
  static const Fd kNull = open_file("/dev/null", O_WRONLY);
  posix_spawn_file_actions_t silence{};
  ::posix_spawn_file_actions_init(&silence);
  ::posix_spawn_file_actions_adddup2(&silence, kNull.get(), STDOUT_FILENO);

  std::array<char*, 1> no_env{};
  pid_t pid = 0;
  const int failure = ::posix_spawn(&pid, argv[0].c_str(), &silence, nullptr,
                                    c_strings(argv).data(), no_env.data());
  ::posix_spawn_file_actions_destroy(&silence);

  int status = 0;
  if (failure != 0 || ::waitpid(pid, &status, 0) < 0 || status != 0) {
    throw Error(Code::kInternal, concat("the baseline ", quote(join(argv, " ")), " failed"));
  }
}

}  // namespace cloche::bench
