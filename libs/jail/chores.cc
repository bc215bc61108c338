#include "libs/jail/chores.h"

#include <unistd.h>

#include "cloche/api/common.h"
#include "cloche/error.h"
#include "cloche/program.h"
#include "cloche/wait.h"
#include "libs/jail/chore_main.h"
#include "libs/jail/means.h"
#include "libs/jail/protocol.h"
#include "libs/jail/syscall_filter.h"

namespace cloche::jail {
namespace {

constexpr int kSeccompFd = kChoreStream + 1;
constexpr std::int64_t kMaxTasks = 256;
constexpr std::size_t kMaxReportBytes = std::size_t{1} << 20;
constexpr const char* kFakeroot = "/usr/bin/fakeroot-sysv";

Spec spec_for(Chore chore, const Path& support_dir, const Means& means) {
  const std::string program = "/" + chore.argv.at(0);
  Spec spec{.means = means,
            .limits = {.tasks = kMaxTasks},
            .grants = std::move(chore.grants),
            .bwrap_options = {"--ro-bind", "/usr", "/usr", "--dev", "/dev", "--seccomp",
                              concat(kSeccompFd), "--setenv", "PATH", kDefaultPath},
            .argv = chore.argv};
  spec.means.cgroups.clear();
  spec.grants.push_back(
      {.access = Access::kProgram, .source = support_dir / chore.argv[0], .target = program});
  spec.argv[0] = program;

  std::vector<std::string>& options = spec.bwrap_options;
  for (const std::string name : {"bin", "lib", "lib64"}) {
    options.insert(options.end(), {"--symlink", "usr/" + name, "/" + name});
  }
  options.insert(options.end(), {"--remount-ro", "/", "--cap-drop", "ALL"});
  for (const std::string name :
       {"CHOWN", "DAC_OVERRIDE", "FOWNER", "FSETID", "SETFCAP", "SYS_CHROOT"}) {
    options.insert(options.end(), {"--cap-add", "CAP_" + name});
  }

  if (chore.sets_owners && means.users == UserMapping::kSingle) {
    if (!find_program(kFakeroot)) {
      throw Error(Code::kUnsupported, "a user without subuids needs the package fakeroot for this");
    }
    options.insert(options.end(), {"--setenv", "FAKEROOTDONTTRYCHOWN", "1"});
    spec.argv.insert(spec.argv.begin(), kFakeroot);
  }
  return spec;
}

std::string read_report(const Fd& file) {
  std::string text(kMaxReportBytes + 1, '\0');
  text.resize(check(::pread(file.get(), text.data(), text.size(), 0), "read a chore's report"));
  if (text.size() > kMaxReportBytes) {
    throw Error(Code::kTooLarge, concat("the complaint about the image takes more than ",
                                        kMaxReportBytes, " bytes"));
  }
  return text;
}

}  // namespace

Task<std::string> Chores::run(Chore chore) {
  const int stream = chore.stream;
  const Means found = co_await means();
  const Spec spec = spec_for(std::move(chore), support_dir_, found);

  const Fd report = make_memory_file("report", "");
  Fd seccomp;
  const auto compile = [&seccomp] { seccomp = make_memory_file("seccomp", seccomp_program()); };
  co_await blocking(compile);

  const Program keeper{.argv = {support_dir_ / kKeeperProgram, "run", encode(spec)},
                       .fds = {-1, -1, -1, report.get(), stream, seccomp.get()}};
  try {
    co_await run_to_end(keeper);
  } catch (const Error& error) {
    const std::string text = read_report(report);
    if (error.code() == Code::kCancelled || text.empty()) {
      throw;
    }
    const auto failure = decode<api::Failure>(text);
    throw Error(code_named(failure.code), failure.message);
  }
  co_return read_report(report);
}

Task<> Chores::remove(Path tree) {
  const Means found = co_await means();
  const std::vector<std::string> argv{support_dir_ / kKeeperProgram, "remove", encode(found), tree};
  co_await run_program(argv);
}

Task<Means> Chores::means() {
  if (!means_) {
    Means found = co_await survey_host(support_dir_ / kKeeperProgram);
    means_ = std::move(found);
  }
  co_return means_.value();
}

}  // namespace cloche::jail
