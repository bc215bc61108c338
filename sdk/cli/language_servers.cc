// `cloche lsp`, which an editor can start as if it were the server.
#include <unistd.h>

#include <array>

#include "sdk/cli/commands.h"
#include "sdk/cli/link.h"
#include "sdk/cli/streams.h"

namespace cloche::cli {
namespace {

void relay_standard_streams(Link& link) {
  std::string buffer(kChunkSize, '\0');
  for (int input = STDIN_FILENO;;) {
    while (const auto message = link.next()) {
      write_output(message->bytes);
    }
    if (link.is_closed()) {
      return;
    }

    std::array<pollfd, 2> events{link.interest(),
                                 pollfd{.fd = link.has_room() ? input : -1, .events = POLLIN}};
    ::poll(events.data(), events.size(), -1);
    if (events[1].revents != 0) {
      const std::size_t size = read_blocking(input, buffer);
      link.send(size == 0 ? Link::Kind::kText : Link::Kind::kBinary, {buffer.data(), size});
      input = size == 0 ? -1 : input;
    }
    link.exchange(events[0]);
  }
}

struct LanguageServer : Query<routes::kListLanguageServers> {
  void declare(Syntax& syntax) {
    begin(syntax);
    syntax.optional_argument("NAME", &name, "A server or a language; without it, list them");
    syntax.option("--cwd", &order.cwd, "DIR", "The server's working directory");
    syntax.user(order.user);
  }

  int run() {
    if (!name) {
      ask(show);
      return 0;
    }

    order.name = *name;
    Link link(connect().upgrade(id, routes::kConnectLanguageServer, order, Protocol::kWebSocket));
    relay_standard_streams(link);
    if (const std::optional<std::string>& failure = link.failure()) {
      throw Error(Code::kInternal, *failure);
    }
    return 0;
  }

  static void show(const api::LanguageServers& list) {
    Table rows{{"NAME", "LANGUAGES", "COMMAND"}};
    for (const api::LanguageServer& server : list.language_servers) {
      rows.push_back({server.name, join(server.languages, ","), join(server.argv, " ")});
    }
    print_table(rows);
  }

  std::optional<std::string> name;
  api::LanguageServerOrder order;
};

}  // namespace

void add_language_server_command(Syntax& root) {
  root.add<LanguageServer>("lsp", "Join stdin and stdout to a language server in a sandbox");
}

}  // namespace cloche::cli
