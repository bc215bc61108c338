// The `language-servers` plugin: finds a server in a sandbox, starts it, and relays its stream.
#include "cloche/api/language_servers.h"

#include <fcntl.h>

#include <algorithm>

#include "cloche/api/commands.h"
#include "cloche/api/files.h"
#include "cloche/files.h"
#include "cloche/plugin.h"
#include "cloche/process.h"
#include "cloche/stream.h"
#include "plugins/workbench/language-servers/config.schema.h"

namespace cloche::language_servers {
namespace {

constexpr std::size_t kComplaintSize = 1000;

// Languages have the identifiers of the protocol's specification.
std::vector<api::LanguageServer> built_in_servers() {
  return {
      {.name = "pylsp", .languages = {"python"}, .argv = {"pylsp"}},
      {.name = "pyright", .languages = {"python"}, .argv = {"pyright-langserver", "--stdio"}},
      {.name = "typescript-language-server",
       .languages = {"typescript", "javascript"},
       .argv = {"typescript-language-server", "--stdio"}},
      {.name = "gopls", .languages = {"go"}, .argv = {"gopls"}},
      {.name = "rust-analyzer", .languages = {"rust"}, .argv = {"rust-analyzer"}},
      {.name = "clangd", .languages = {"c", "cpp"}, .argv = {"clangd"}},
  };
}

Task<bool> is_installed(const api::LanguageServer& server, const api::Workplace& workplace) {
  const auto given = workplace.defaults.env.find("PATH");
  const std::string folders = given == workplace.defaults.env.end() ? kDefaultPath : given->second;

  for (const std::string_view folder : split(folders, ":")) {
    const InSandbox<api::StatQuery> query{
        .workplace = workplace,
        .arguments = {.path = Path(folder) / server.argv.front(), .follow = true}};
    try {
      const api::FileInfo file = co_await call(api::files::kStat, query);
      if (file.type == api::FileType::kFile) {
        co_return true;
      }
    } catch (const Error& error) {
      if (error.code() == Code::kCancelled || error.code() == Code::kSandboxLost) {
        throw;
      }
    }
  }
  co_return false;
}

class LanguageServers : public Plugin {
 public:
  using Config = language_servers::Config;
  static constexpr auto kProvides = interfaces(api::language_servers::kInterface);
  static constexpr auto kNeeds = interfaces(api::commands::kInterface, api::files::kInterface);

  LanguageServers(const api::Setup& /*setup*/, const Config& config) {
    for (const Server& server : config.servers) {
      servers_.push_back({.name = server.name, .languages = server.languages, .argv = server.argv});
    }
    for (api::LanguageServer& server : built_in_servers()) {
      if (std::ranges::count(servers_, server.name, &api::LanguageServer::name) == 0) {
        servers_.push_back(std::move(server));
      }
    }

    serve(api::language_servers::kList, &LanguageServers::list);
    serve(api::language_servers::kConnect, &LanguageServers::connect);
  }

 private:
  Task<api::LanguageServers> list(InSandbox<api::Empty> request) {
    api::LanguageServers installed;
    for (const api::LanguageServer& server : servers_) {
      const bool there = co_await is_installed(server, request.workplace);
      if (there) {
        installed.language_servers.push_back(server);
      }
    }
    co_return installed;
  }

  Task<> connect(InSandbox<api::LanguageServerOrder> request, Fds& fds) {
    Fds ends = take_descriptors(fds, 2);
    const api::LanguageServer* server = co_await choose(request.arguments.name, request.workplace);
    co_await write_all(ends[1].get(), "!");

    std::pair<Fd, Fd> errors = make_socket_pair();
    Fds streams;
    streams.emplace_back(check(::fcntl(ends[0].get(), F_DUPFD_CLOEXEC, 0), "copy a descriptor"));
    streams.push_back(std::move(ends[0]));
    streams.push_back(std::move(errors.second));

    const InSandbox<api::Command> command{
        .workplace = request.workplace,
        .arguments = {
            .argv = server->argv, .cwd = request.arguments.cwd, .user = request.arguments.user}};
    api::CommandResult result;
    std::string complaint;
    co_await all_of(keep(call(api::commands::kExec, command, std::move(streams)), result),
                    keep(read_tail(errors.first.get(), kComplaintSize), complaint));

    if (result.exit_code != 0) {
      throw Error(Code::kInternal, concat(server->name, " ended with code ", result.exit_code, ": ",
                                          printable(trim(complaint))));
    }
  }

  Task<const api::LanguageServer*> choose(std::string wanted, const api::Workplace& workplace) {
    std::vector<std::string> known;
    std::vector<std::string> missing;
    for (const api::LanguageServer& server : servers_) {
      known.push_back(server.name);
      known.insert(known.end(), server.languages.begin(), server.languages.end());
      if (server.name != wanted && std::ranges::count(server.languages, wanted) == 0) {
        continue;
      }

      const bool there = co_await is_installed(server, workplace);
      if (there) {
        co_return &server;
      }
      missing.push_back(server.argv.front());
    }

    if (missing.empty()) {
      throw Error(Code::kNotFound, concat("no language server goes by ", quote(wanted), "; ",
                                          suggest(wanted, known)));
    }
    throw Error(Code::kUnsupported, concat("the sandbox has no ", join(missing, " or "),
                                           " on its PATH; install it, or use an image that has"));
  }

  std::vector<api::LanguageServer> servers_;
};

}  // namespace
}  // namespace cloche::language_servers

CLOCHE_PLUGIN(cloche::language_servers::LanguageServers);
