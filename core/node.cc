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
Fd take_signals(Mode mode) {
  std::signal(SIGPIPE, SIG_IGN);
  std::vector<int> signals = termination_signals();
  if (mode == Mode::kServe) {
    std::erase(signals, SIGHUP);
  }
  return watch_signals(signals);
}

void set_up_log(const Config& config, Mode mode) {
  const bool server = mode == Mode::kServe;
  const LogStyle served =
      config.log_format == LogFormat::kJson ? LogStyle::kJson : LogStyle::kServer;
  const LogLevel level = config.log_level.value_or(server ? LogLevel::kInfo : LogLevel::kNotice);
  configure_log(server ? served : LogStyle::kTerminal, static_cast<cloche_log_level>(level));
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
                 .support = this_program().parent_path(),
                 .is_private = options.mode != Mode::kServe} {}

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
    const std::vector<std::string> of_sandboxes(SandboxService::kInterfaces.begin(),
                                                SandboxService::kInterfaces.end());
    const NodeService::Reloader reloader = [this] { return reloading_.run(reload()); };
    co_await instances_.start_built_in(
        of_node,
        std::make_unique<NodeService>(host_.router(), instances_, announcement_, reloader));
    co_await instances_.start_built_in(
        of_sandboxes, std::make_unique<SandboxService>(config_.core, folders_.config, folders_.data,
                                                       persistence, options_->admin_token));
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
    while (hang_ups_) {
      co_await readable(hang_ups_.get());
      take_signal(hang_ups_.get());
      co_await quietly(discard(reloading_.run(reload())));
    }
    co_await until_stopped();
  }

  Task<api::Reloaded> reload() {
    api::Reloaded reloaded;
    try {
      const NodeConfig config =
          read_config(options_->config_file ? options_->config_file : default_config_file());
      if (config.is_blank) {
        throw Error(Code::kInvalidArgument,
                    "the file is empty, as if it were being written; if you mean that, write {}");
      }
      const RawJson settings{.text = encode(config.core)};
      reloaded.needs_restart = co_await instances_.reload(
          settings, discover(folders_.support / "plugins", config, options_->overrides));
      set_up_log(config.core, options_->mode);
    } catch (const Error& error) {
      const std::string complaint =
          concat("the config was not reloaded, and nothing has changed: ", error.what());
      log(CLOCHE_LOG_ERROR, complaint);
      throw Error(error.code(), complaint);
    }

    const std::string waiting = join(reloaded.needs_restart, ", ");
    log(waiting.empty() ? CLOCHE_LOG_INFO : CLOCHE_LOG_WARNING, "the config was reloaded",
        waiting.empty() ? "" : "; changes to these need a restart: ", waiting);
    co_return reloaded;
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
    host_.run(quietly(discard(call(api::service::kFlush, kNothing))));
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
  Fd signals_ = take_signals(options_->mode);
  Fd hang_ups_ = options_->mode == Mode::kServe ? watch_signals({SIGHUP}) : Fd();
  Fd stdout_ = take_stdout();
  Host host_;
  api::Announcement announcement_;
  Instances instances_{host_.router(), folders_};
  Turnstile reloading_{1};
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
  set_up_log(config.core, options.mode);
  allow_many_descriptors();
  return Node(options, std::move(config)).run();
}

}  // namespace cloche::core
