#include "plugins/transports/http/preview.h"

#include <algorithm>

#include "cloche/api/ports.h"
#include "cloche/clock.h"
#include "cloche/stream.h"
#include "libs/http/reverse_proxy.h"

namespace cloche::http_api {
namespace {

constexpr int kBadGateway = 502;

Task<> end_at(std::int64_t expires_unix_ms) {
  co_await sleep_for(std::chrono::milliseconds(expires_unix_ms - now_ms()));
  throw Error(Code::kPermissionDenied, "this preview has expired");
}

Task<> converse(http::Exchange& exchange, const Fd& started, http::App app) {
  const bool is_connected = co_await await_start(started);
  if (!is_connected) {
    co_await until_stopped();
  }
  co_await http::reverse_proxy(exchange, std::move(app));
}

Task<> proxy(Request& request, api::PortGrant grant) {
  Fds theirs;
  const Fd socket = open_channel(theirs);
  const Fd started = open_channel(theirs);
  const std::string url = request.site.preview_url.value_or("http:");
  const http::App app{
      .socket = socket.get(), .port = grant.port, .scheme = url.substr(0, url.find(':'))};

  const api::Port port{.port = grant.port};
  Task<> connection = discard(request.operate(Job(api::ports::kConnect, port), std::move(theirs)));
  co_await guarded(converse(request.exchange, started, app),
                   all_of(std::move(connection), end_at(grant.expires_unix_ms)));
}

}  // namespace

std::optional<std::string> ticket_in(const http::Head& head) {
  std::string label = lower_case(head.field("host").value_or(""));
  label.erase(std::min(label.find_first_of(".:"), label.size()));

  // No name that a node is likely to have begins with a port and is this long.
  constexpr std::size_t kShortestTicket = 40;
  const bool shaped =
      label.size() >= kShortestTicket && parse_integer(label.substr(0, label.find('-')));
  return shaped ? std::optional(label) : std::nullopt;
}

Task<> serve_preview(http::Exchange& exchange, const Site& site) {
  std::optional<Error> failure;
  bool admitted = false;
  try {
    const api::Credentials ticket{.token = ticket_in(exchange.request()).value_or("")};
    const api::PortGrant grant = co_await call(api::sandboxes::kCheckTicket, ticket);
    admitted = true;

    Request request{.exchange = exchange,
                    .site = site,
                    .caller = {.sandbox_id = grant.sandbox_id},
                    .id = grant.sandbox_id};
    co_await proxy(request, grant);
  } catch (const Error& error) {
    if (error.code() == Code::kCancelled || exchange.has_responded()) {
      throw;
    }
    failure = error;
  }

  if (failure) {
    const bool app_failed = admitted && failure->code() != Code::kPermissionDenied &&
                            failure->code() != Code::kQuotaExceeded &&
                            failure->code() != Code::kUnauthenticated;
    http::Fields fields{{"Content-Type", "text/plain; charset=utf-8"},
                        {"X-Content-Type-Options", "nosniff"},
                        {"Cache-Control", "no-store"}};
    if (failure->code() == Code::kQuotaExceeded) {
      fields.emplace_back("Retry-After", "1");
    }
    Task<> response = exchange.respond(app_failed ? kBadGateway : status_of(failure->code()),
                                       fields, concat("Cloche: ", failure->what(), "\n"));
    co_await response;
  }
}

}  // namespace cloche::http_api
