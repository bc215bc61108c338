// An origin's answer, on its way back to the sandbox.
#pragma once

#include "cloche/error.h"
#include "libs/net/http_stream.h"
#include "plugins/egress/proxy/audit.schema.h"
#include "plugins/egress/proxy/redactor.h"

namespace cloche::egress {

class Response {
 public:
  Response(net::HttpStream& client, const http::Head& request, AuditLine& audit)
      : client_(&client), request_(&request), audit_(&audit) {}

  void blank(const std::vector<std::string>& forms) { redactor_ = Redactor(forms); }
  [[nodiscard]] bool is_blanked() const { return redactor_.is_needed(); }

  // False if the origin ends without one.
  Task<bool> relay(net::HttpStream& origin);
  Task<> carry_websocket(net::HttpStream& origin);

  [[nodiscard]] bool has_begun() const { return begun_; }
  [[nodiscard]] bool is_upgrade() const { return audit_->status == http::kSwitchingProtocols; }

  // Afterwards: whether each connection can take another request.
  [[nodiscard]] bool keeps_client() const { return keeps_client_; }
  [[nodiscard]] bool keeps_origin() const { return keeps_origin_; }

 private:
  std::string head_text(int status, http::Fields fields);
  Task<> relay_body(net::HttpStream& origin, const http::Head& head);
  Task<> send(std::string_view piece, bool last);

  net::HttpStream* client_;
  const http::Head* request_;
  AuditLine* audit_;
  Redactor redactor_{{}};
  std::string unsent_;  // The head waits for the start of the body, if that has come.
  bool chunked_ = false;
  bool begun_ = false;
  bool keeps_client_ = false;
  bool keeps_origin_ = false;
};

// The whole answer that explains an error.
std::string http_refusal(const Error& error);

}  // namespace cloche::egress
