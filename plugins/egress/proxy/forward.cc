#include "plugins/egress/proxy/forward.h"

#include <algorithm>

#include "libs/net/rules.h"
#include "plugins/egress/proxy/response.h"
#include "plugins/egress/proxy/trip.h"
#include "plugins/egress/proxy/tunnel.h"

namespace cloche::egress {
namespace {

constexpr auto kHandshakeLimit = std::chrono::seconds(30);
constexpr auto kRepeatable =
    std::to_array<std::string_view>({"GET", "HEAD", "OPTIONS", "PUT", "DELETE"});

class Forward {
 public:
  Forward(Sandbox& sandbox, net::HttpStream& client, const http::Head& request, net::Url url)
      : sandbox_(&sandbox),
        client_(&client),
        request_(&request),
        url_(std::move(url)),
        trip_(sandbox, url_.endpoint, request.method, url_.target.substr(0, url_.target.find('?'))),
        response_(client, request, trip_.audit()) {}

  Task<bool> run(Host host) {
    std::string refusal;
    try {
      trip_.audit().path = net::normal_path(url_.target);
      if (host == Host::kMustAgree) {
        require_same_host();
      }
      co_await guarded(trip_.authorize(), watch_client(*client_));
      co_await guarded(exchange(), trip_.watch_rules());
      co_return response_.keeps_client() && body_sent_;
    } catch (const Error& error) {
      const Error told = trip_.fail(error);
      if (error.code() == Code::kCancelled ||
          (error.code() == Code::kPermissionDenied && response_.has_begun())) {
        throw Error(Code::kCancelled, told.what());
      }
      refusal = response_.has_begun() ? "" : http_refusal(told);
    }
    co_await send_to_client(*client_, refusal);
    co_return false;
  }

 private:
  void require_same_host() const {
    for (const auto& [name, value] : request_->fields) {
      if (name == "host" && net::Endpoint::parse(value, 0).host != url_.endpoint.host) {
        throw Error(Code::kPermissionDenied, concat("its Host field names ", quote(value)));
      }
    }
  }

  [[nodiscard]] bool is_chunked() const { return request_->field("transfer-encoding").has_value(); }

  Task<> exchange() {
    http::Fields fields = request_->end_to_end_fields();
    co_await add_secrets(fields);
    if (trip_.goes_to_keeper_of_secret()) {
      response_.blank(sandbox_->forms());
    }

    // A small body goes with the head, in one write.
    const std::string_view start = client_->body_at_hand();
    const bool whole = client_->message_ended();
    const std::string opening = head_of(std::move(fields)) + framed(start, whole);

    origin_ = sandbox_->take_idle(url_.endpoint, url_.secure);
    const bool may_repeat =
        origin_ && whole && std::ranges::count(kRepeatable, request_->method) > 0;
    bool answered = co_await attempt(opening);
    if (!answered && may_repeat) {
      origin_.reset();
      answered = co_await attempt(opening);
    }
    if (!answered) {
      throw Error(Code::kInternal, "the origin closed the connection without an answer");
    }

    if (response_.is_upgrade()) {
      co_await response_.carry_websocket(*origin_);
    } else if (response_.keeps_origin() && body_sent_) {
      origin_->stop_parsing();
      sandbox_->keep_idle(url_.endpoint, std::move(origin_));
    }
  }

  Task<> add_secrets(http::Fields& fields) {
    const std::vector<const Binding*> bindings = trip_.secrets();
    for (const Binding* binding : bindings) {
      if (!url_.secure && !binding->secret.allow_plaintext) {
        throw Error(Code::kPermissionDenied, concat("the secret ", quote(binding->name),
                                                    " would travel unencrypted; use https, or have "
                                                    "the operator set its allow_plaintext"));
      }

      const Credential credential = co_await sandbox_->services().secrets.fetch(*binding);
      sandbox_->note_forms(credential.forms);
      http::drop_field(fields, binding->secret.header);
      fields.emplace_back(binding->secret.header, credential.header_value);
      secret_names_.push_back(binding->name);
    }
  }

  [[nodiscard]] std::string head_of(http::Fields fields) const {
    http::drop_field(fields, "host");
    fields.emplace(fields.begin(), "Host", url_.endpoint.text(url_.usual_port()));

    // What is compressed cannot be searched for secrets as it passes.
    if (response_.is_blanked()) {
      http::drop_field(fields, "accept-encoding");
      http::drop_field(fields, "sec-websocket-extensions");
      fields.emplace_back("Accept-Encoding", "identity");
    }

    // After any other upgrade, such as to h2c, there would be requests that we do not see.
    if (request_->asks_to_upgrade_to("websocket")) {
      fields.emplace_back("Connection", "Upgrade");
      fields.emplace_back("Upgrade", "websocket");
    }
    if (is_chunked()) {
      fields.emplace_back("Transfer-Encoding", "chunked");
    }
    return http::format_head(concat(request_->method, " ", url_.target, " HTTP/1.1"),
                             http::capitalized(std::move(fields)));
  }

  std::string framed(std::string_view piece, bool last) {
    trip_.audit().bytes_sent += std::ssize(piece);
    if (!is_chunked()) {
      return std::string(piece);
    }
    return (piece.empty() ? "" : http::format_chunk(piece)) + (last ? http::format_chunk("") : "");
  }

  // False if the origin hung up first, as it may on a connection that was idle.
  Task<bool> attempt(const std::string& opening) {
    if (!origin_) {
      co_await connect();
    }
    if (!secret_names_.empty()) {
      trip_.audit().secret = join(secret_names_, ",");
    }

    body_sent_ = client_->message_ended();
    co_await origin_->write(opening);
    co_return co_await guarded(response_.relay(*origin_), send_body());
  }

  Task<> connect() {
    Services& services = sandbox_->services();
    origin_ = co_await services.dialer.connect(url_.endpoint);
    if (url_.secure) {
      net::TlsSession session = co_await services.trust.session_for(url_.endpoint.host);
      co_await within(kHandshakeLimit, "its TLS did not answer",
                      origin_->start_tls(std::move(session)));
    }
  }

  // If the origin stops reading, its answer says why.
  Task<> send_body() {
    for (bool taken = true; taken && !client_->message_ended();) {
      const std::string_view piece = co_await client_->read_body();
      const std::string bytes = framed(piece, client_->message_ended());
      taken = co_await origin_->write(bytes);
      body_sent_ = taken && client_->message_ended();
    }
    co_await watch_client(*client_);
  }

  Sandbox* sandbox_;
  net::HttpStream* client_;
  const http::Head* request_;
  net::Url url_;
  Trip trip_;
  Response response_;
  Upstream origin_;
  std::vector<std::string> secret_names_;
  bool body_sent_ = false;
};

}  // namespace

Task<bool> forward(Sandbox& sandbox, net::HttpStream& client, const http::Head& request,
                   net::Url url, Host host) {
  Forward one(sandbox, client, request, std::move(url));
  co_return co_await one.run(host);
}

}  // namespace cloche::egress
