#include "core/node.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>

#include "cloche/environment.h"
#include "cloche/signals.h"
#include "core/doctor.h"
#include "core/host/host.h"
#include "core/host/log.h"
#include "core/loader/instances.h"
#include "core/node_service.h"
#include "core/sandboxes/service.h"

namespace cloche::core {
namespace {

// Before any thread starts, so that all of them inherit the mask.
Fd take_signals() {
  std::signal(SIGPIPE, SIG_IGN);

  return watch_signals(termination_signals());
}

// Each sandbox and each open stream takes a few.
void allow_many_descriptors() {
  rlimit limit{};
  ::getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = limit.rlim_max;
  ::setrlimit(RLIMIT_NOFILE, &limit);
}

// Keeps stdout for the report. Whatever a plugin prints goes to stderr.
Fd take_stdout() {
  Fd original(::fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 3));
  ::dup2(STDERR_FILENO, STDOUT_FILENO);
  return original;
}

Fd lock_data_dir(const Path& folder) {
  make_private_dirs(folder);
  Fd lock = open_file(folder / "lock", O_RDWR | O_CREAT);
  if (!try_lock(lock.get())) {
    throw Error(Code::kConflict, concat("another node is using ", folder,
                                        "; stop it, or give this one its own --data-dir"));
  }
  return lock;
}

Task<> fail_when_readable(int fd) {
  co_await readable(fd);
  throw Error(Code::kCancelled, "the node was asked to stop");
}

class Node {
 public:
  Node(const Options& options, NodeConfig config)
      : options_(&options),
        config_(std::move(config)),
        folders_{.config = config_.folder,
                 .data = options.data_dir,
                 .cache = default_cache_dir(),
                 .support = this_program().parent_path()} {}

  std::vector<std::string> run() {
    Task<> life = guarded(start_and_work(), fail_when_readable(signals_.get()));
    try {
      host_.run(options_->mode == Mode::kServe
                    ? std::move(life)
                    : guarded(std::move(life), fail_when_readable(STDIN_FILENO)));
    } catch (...) {
      if (Error::current().code() != Code::kCancelled) {
        stop();
        throw;
      }
    }
    return stop();
  }

 private:
  Task<> start_and_work() {
    const Persistence persistence =
        options_->mode == Mode::kServe ? Persistence::kDurable : Persistence::kNone;
    const std::vector<std::string> of_node{api::node::kInterface};
    const std::vector<std::string> of_sandboxes{
        api::sandboxes::kInterface, api::checkpoints::kInterface, api::volumes::kInterface};
    co_await instances_.start_built_in(
        of_node, std::make_unique<NodeService>(host_.router(), instances_, announcement_));
    co_await instances_.start_built_in(
        of_sandboxes, std::make_unique<SandboxService>(config_.core, folders_.data, persistence,
                                                       options_->admin_token));
    co_await instances_.start(discover(folders_.support / "plugins", config_, options_->overrides));

    if (options_->mode == Mode::kPlugins) {
      report(encode(co_await call(api::node::kInfo, kNothing)));
    } else if (options_->mode == Mode::kDoctor) {
      report(encode(co_await examine_node()));
    } else {
      co_await serve();
    }
  }

  Task<> serve() {
    instances_.require_no_failure();
    co_await instances_.announce_ready();
    if (options_->errand) {
      co_return co_await options_->errand(host_.router());
    }

    if (options_->mode == Mode::kServe) {
      replace_file(folders_.data / kAnnouncementFile, encode(announcement_));
    }
    report(encode(announcement_));
    co_await until_stopped();
  }

  void report(std::string_view json) {
    // Nobody has to listen.
    const std::string line = concat(json, "\n");
    try {
      write_blocking(stdout_.get(), line);
    } catch (const Error& error) {
      log(CLOCHE_LOG_DEBUG, error.what());
    }
    stdout_.close();
  }

  std::vector<std::string> stop() {
    ::unlink((folders_.data / kAnnouncementFile).c_str());
    std::vector<std::string> troubles = host_.run(instances_.stop());
    if (options_->mode != Mode::kServe) {
      remove_tree(folders_.data);
    }
    return troubles;
  }

  const Options* options_;
  NodeConfig config_;
  Folders folders_;
  Fd lock_ = lock_data_dir(folders_.data);
  Fd signals_ = take_signals();
  Fd stdout_ = take_stdout();
  Host host_;
  api::Announcement announcement_;
  Instances instances_{host_.router(), folders_};
};

}  // namespace

Options read_options(Mode mode, std::span<char*> arguments) {
  Options options{.mode = mode,
                  .data_dir = std::filesystem::absolute(arguments[0]),
                  .overrides = decode<std::map<std::string, RawJson>>(arguments[1]),
                  .admin_token = variable("CLOCHE_TOKEN")};
  if (arguments.size() > 2) {
    options.config_file = arguments[2];
  }

  // No program that the node starts has any use for it.
  ::unsetenv("CLOCHE_TOKEN");
  return options;
}

std::vector<std::string> run_node(const Options& options, NodeConfig config) {
  const bool server = options.mode == Mode::kServe;
  const LogLevel level =
      config.core.log_level.value_or(server ? LogLevel::kInfo : LogLevel::kNotice);
  configure_log(server ? LogStyle::kServer : LogStyle::kTerminal,
                static_cast<cloche_log_level>(level));

  allow_many_descriptors();
  return Node(options, std::move(config)).run();
}

}  // namespace cloche::core
