// /mcp. We check the token, and the `mcp` plugin does the rest.
#include "cloche/api/mcp.h"

#include "libs/http/tunnel.h"
#include "plugins/transports/http/routes.h"

namespace cloche::http_api {
namespace {

Task<> tunnel(http::Exchange& exchange, int plugin, http::Fields fields, std::string first) {
  const std::string early = co_await exchange.switch_protocols(std::move(fields));
  co_await guarded(discard(http::copy_stream(plugin, exchange.socket(), std::move(first))),
                   http::copy_from_client(exchange.socket(), plugin, early));
}

Task<> send_body(http::Exchange& exchange, int plugin, std::string first) {
  StreamBuffer buffer;
  co_await exchange.write(first);
  for (auto piece = co_await buffer.read(plugin); !piece.empty();
       piece = co_await buffer.read(plugin)) {
    co_await exchange.write(piece);
  }
  co_await exchange.finish_stream();
}

// Empty if the plugin has failed instead, which its call will report.
Task<std::string> read_opening(int plugin) {
  StreamBuffer buffer;
  std::string opening;
  while (opening.find('\n') == std::string::npos) {
    const std::string_view piece = co_await buffer.read(plugin);
    if (piece.empty()) {
      co_return "";
    }
    opening += piece;
  }
  co_return opening;
}

Task<> pass_response_on(http::Exchange& exchange, int plugin) {
  const std::string opening = co_await guarded(read_opening(plugin), exchange.watch_client());
  if (opening.empty()) {
    co_return;
  }

  const std::size_t end = opening.find('\n');
  const auto head = decode<api::HttpHead>(opening.substr(0, end));
  const http::Fields fields(head.headers.begin(), head.headers.end());
  if (head.status == http::kSwitchingProtocols) {
    co_await tunnel(exchange, plugin, fields, opening.substr(end + 1));
    co_return;
  }

  co_await exchange.begin_stream(fields, static_cast<int>(head.status));
  co_await guarded(send_body(exchange, plugin, opening.substr(end + 1)), exchange.watch_client());
}

}  // namespace

Task<> relay_mcp(Request& request) {
  const http::Head& head = request.exchange.request();
  api::HttpRequest message{.caller = request.caller, .method = head.method};
  for (const auto& [name, value] : head.fields) {
    if (const auto [known, is_new] = message.headers.emplace(name, value); !is_new) {
      known->second += ", " + value;
    }
  }
  message.headers.erase("authorization");

  message.body = co_await request.exchange.read_all(kMaxJsonBody);
  if (!is_utf8(message.body)) {
    throw Error(Code::kInvalidArgument, "the body is not valid UTF-8");
  }

  Fds theirs;
  const Fd plugin = open_channel(theirs);
  co_await all_of(discard(call(api::mcp::kExchange, message, std::move(theirs))),
                  pass_response_on(request.exchange, plugin.get()));
}

}  // namespace cloche::http_api
