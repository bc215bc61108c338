#include "plugins/transports/http/preview.h"

#include <algorithm>

#include "cloche/api/ports.h"
#include "cloche/clock.h"
#include "cloche/stream.h"
#include "libs/http/tunnel.h"

namespace cloche::http_api {
namespace {

constexpr int kBadGateway = 502;

// One request, on a connection of its own to the app. The app's answer is a hostile party's word.
class Proxy {
 public:
  Proxy(Request& request, api::PortGrant grant)
      : request_(&request), exchange_(&request.exchange), grant_(std::move(grant)) {}

  Task<> run() {
    Fds theirs;
    app_.socket = (socket_ = open_channel(theirs)).get();
    started_ = open_channel(theirs);

    const api::Port port{.port = grant_.port};
    Task<> connection =
        discard(request_->operate(Job(api::ports::kConnect, port), std::move(theirs)));
    co_await guarded(converse(), all_of(std::move(connection), end_at_expiry()));
  }

 private:
  Task<> end_at_expiry() const {
    co_await sleep_for(std::chrono::milliseconds(grant_.expires_unix_ms - now_ms()));
    throw Error(Code::kPermissionDenied, "this preview has expired");
  }

  Task<> converse() {
    const bool started = co_await await_start(started_);
    if (!started) {
      co_await until_stopped();
    }

    const std::string head = request_head();
    co_await write_all(app_.socket, head);
    if (!wants_upgrade()) {
      co_await guarded(relay_response(), send_body());
      co_return;
    }

    const http::Head* response = co_await guarded(read_head(), send_body());
    if (response->status == http::kSwitchingProtocols) {
      co_await tunnel(*response);
    } else {
      co_await guarded(relay_body(*response), exchange_->watch_client());
    }
  }

  [[nodiscard]] bool wants_upgrade() const {
    return exchange_->request().asks_to_upgrade_to("websocket");
  }

  [[nodiscard]] bool has_chunked_body() const {
    return exchange_->request().field("transfer-encoding").has_value();
  }

  // Host stays as it is, so that the app's own links and its checks of Origin come out right.
  [[nodiscard]] std::string request_head() const {
    const http::Head& head = exchange_->request();
    const std::string url = request_->site.preview_url.value_or("http:");

    http::Fields fields = head.end_to_end_fields();
    for (const char* ours : {"expect", "x-forwarded-host", "x-forwarded-proto"}) {
      http::drop_field(fields, ours);
    }
    fields.emplace_back("X-Forwarded-Host", head.field("host").value_or(""));
    fields.emplace_back("X-Forwarded-Proto", url.substr(0, url.find(':')));
    fields.emplace_back("Connection", wants_upgrade() ? "Upgrade" : "close");
    if (wants_upgrade()) {
      fields.emplace_back("Upgrade", "websocket");
    }
    if (has_chunked_body()) {
      fields.emplace_back("Transfer-Encoding", "chunked");
    }
    return http::format_head(concat(head.method, " ", head.target, " HTTP/1.1"), fields);
  }

  Task<> send_body() {
    for (bool more = true; more;) {
      const std::string_view piece = co_await exchange_->read_some();
      const std::string bytes = has_chunked_body() ? http::format_chunk(piece) : std::string(piece);
      const bool taken = co_await write_all(app_.socket, bytes);
      more = taken && !piece.empty();
    }
    co_await exchange_->watch_client();
  }

  Task<const http::Head*> read_head() {
    while (true) {
      app_.parser.begin_message(exchange_->request().method == "HEAD");
      const http::Head* head = nullptr;
      while ((head = app_.parser.head()) == nullptr) {
        const bool more = co_await app_.read_more();
        if (!more) {
          throw Error(Code::kInternal, "the app closed the connection without an answer");
        }
      }
      if (head->status >= 200 || (head->status == http::kSwitchingProtocols && wants_upgrade())) {
        co_return head;
      }
    }
  }

  Task<> relay_response() {
    const http::Head* head = co_await read_head();
    co_await relay_body(*head);
  }

  Task<> relay_body(const http::Head& head) {
    co_await exchange_->begin_stream(response_fields(head), head.status);
    while (!app_.parser.message_ended()) {
      if (const std::string_view piece = app_.parser.body(); !piece.empty()) {
        co_await exchange_->write(piece);
      } else if (!app_.parser.message_ended()) {
        const bool more = co_await app_.read_more();
        if (!more) {
          app_.parser.end_of_stream();
        }
      }
    }
    co_await exchange_->finish_stream();
  }

  [[nodiscard]] http::Fields response_fields(const http::Head& head) const {
    http::Fields fields = head.end_to_end_fields();
    for (auto& [name, value] : fields) {
      for (const char* host : {"localhost", "127.0.0.1", "0.0.0.0"}) {
        const std::string own = concat("http://", host, ":", grant_.port, "/");
        if (name == "location" && value.starts_with(own)) {
          value =
              "/" + value.substr(std::min(value.find_first_not_of('/', own.size()), value.size()));
        }
      }
    }

    // The address is the secret, and a browser would tell it to every site that the app links to.
    if (!head.field("referrer-policy")) {
      fields.emplace_back("Referrer-Policy", "same-origin");
    }
    return fields;
  }

  Task<> tunnel(const http::Head& head) {
    http::Fields fields = head.end_to_end_fields();
    fields.emplace_back("Upgrade", "websocket");
    const std::string early = co_await exchange_->switch_protocols(std::move(fields));

    co_await guarded(http::copy_stream(app_.socket, exchange_->socket(), app_.parser.take_unread()),
                     http::copy_from_client(exchange_->socket(), app_.socket, early));
  }

  Request* request_;
  http::Exchange* exchange_;
  api::PortGrant grant_;
  Fd socket_;
  Fd started_;
  http::Connection app_{.socket = -1, .parser = http::Parser(http::Direction::kResponses)};
};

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
    Proxy proxy(request, grant);
    co_await proxy.run();
  } catch (const Error& error) {
    if (error.code() == Code::kCancelled || exchange.has_responded()) {
      throw;
    }
    failure = error;
  }

  if (failure) {
    const bool app_failed = admitted && failure->code() != Code::kPermissionDenied;
    const http::Fields fields{{"Content-Type", "text/plain; charset=utf-8"},
                              {"X-Content-Type-Options", "nosniff"},
                              {"Cache-Control", "no-store"}};
    Task<> response = exchange.respond(app_failed ? kBadGateway : status_of(failure->code()),
                                       fields, concat("Cloche: ", failure->what(), "\n"));
    co_await response;
  }
}

}  // namespace cloche::http_api
