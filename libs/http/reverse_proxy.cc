#include "libs/http/reverse_proxy.h"

#include <algorithm>

#include "cloche/concurrency.h"
#include "cloche/stream.h"
#include "libs/http/tunnel.h"

namespace cloche::http {
namespace {

class Proxy {
 public:
  Proxy(Exchange& exchange, App app) : exchange_(&exchange), app_(std::move(app)) {}

  Task<> run() {
    const std::string head = request_head();
    co_await write_all(app_.socket, head);
    if (!wants_upgrade()) {
      co_await guarded(relay_response(), send_body());
      co_return;
    }

    const Head* response = co_await guarded(read_head(), send_body());
    if (response->status == kSwitchingProtocols) {
      co_await tunnel(*response);
    } else {
      co_await guarded(relay_body(*response), exchange_->watch_client());
    }
  }

 private:
  [[nodiscard]] bool wants_upgrade() const {
    return exchange_->request().asks_to_upgrade_to("websocket");
  }

  [[nodiscard]] bool has_chunked_body() const {
    return exchange_->request().field("transfer-encoding").has_value();
  }

  // Host stays as it is, so that the app's own links and its checks of Origin come out right.
  [[nodiscard]] std::string request_head() const {
    const Head& head = exchange_->request();

    Fields fields = head.end_to_end_fields();
    for (const char* ours : {"expect", "x-forwarded-host", "x-forwarded-proto"}) {
      drop_field(fields, ours);
    }
    for (const std::string& name : app_.withheld) {
      drop_field(fields, name);
    }
    fields.emplace_back("X-Forwarded-Host", head.field("host").value_or(""));
    fields.emplace_back("X-Forwarded-Proto", app_.scheme);
    fields.emplace_back("Connection", wants_upgrade() ? "Upgrade" : "close");
    if (wants_upgrade()) {
      fields.emplace_back("Upgrade", "websocket");
    }
    if (has_chunked_body()) {
      fields.emplace_back("Transfer-Encoding", "chunked");
    }
    return format_head(concat(head.method, " ", head.target, " HTTP/1.1"), fields);
  }

  Task<> send_body() {
    for (bool more = true; more;) {
      const std::string_view piece = co_await exchange_->read_some();
      const std::string bytes = has_chunked_body() ? format_chunk(piece) : std::string(piece);
      const bool taken = co_await write_all(app_.socket, bytes);
      more = taken && !piece.empty();
    }
    co_await exchange_->watch_client();
  }

  Task<const Head*> read_head() {
    while (true) {
      link_.parser.begin_message(exchange_->request().method == "HEAD");
      const Head* head = nullptr;
      while ((head = link_.parser.head()) == nullptr) {
        const bool more = co_await link_.read_more();
        if (!more) {
          throw Error(Code::kInternal, "the app closed the connection without an answer");
        }
      }
      if (head->status >= 200 || (head->status == kSwitchingProtocols && wants_upgrade())) {
        co_return head;
      }
    }
  }

  Task<> relay_response() {
    const Head* head = co_await read_head();
    co_await relay_body(*head);
  }

  Task<> relay_body(const Head& head) {
    co_await exchange_->begin_stream(response_fields(head), head.status);
    while (!link_.parser.message_ended()) {
      if (const std::string_view piece = link_.parser.body(); !piece.empty()) {
        co_await exchange_->write(piece);
      } else if (!link_.parser.message_ended()) {
        const bool more = co_await link_.read_more();
        if (!more) {
          link_.parser.end_of_stream();
        }
      }
    }
    co_await exchange_->finish_stream();
  }

  [[nodiscard]] Fields response_fields(const Head& head) const {
    Fields fields = head.end_to_end_fields();
    for (auto& [name, value] : fields) {
      for (const char* host : {"localhost", "127.0.0.1", "0.0.0.0"}) {
        const std::string own = concat("http://", host, ":", app_.port, "/");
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

  Task<> tunnel(const Head& head) {
    Fields fields = head.end_to_end_fields();
    fields.emplace_back("Upgrade", "websocket");
    const std::string early = co_await exchange_->switch_protocols(std::move(fields));

    co_await guarded(copy_stream(app_.socket, exchange_->socket(), link_.parser.take_unread()),
                     copy_from_client(exchange_->socket(), app_.socket, early));
  }

  Exchange* exchange_;
  App app_;
  Connection link_{.socket = app_.socket, .parser = Parser(Direction::kResponses)};
};

}  // namespace

Task<> reverse_proxy(Exchange& exchange, App app) {
  Proxy proxy(exchange, std::move(app));
  co_await proxy.run();
}

}  // namespace cloche::http
