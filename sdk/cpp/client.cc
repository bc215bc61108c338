#include "cloche/client.h"

#include "cloche/api/http.h"
#include "libs/crypto/crypto.h"
#include "libs/http/target.h"
#include "sdk/cpp/connection.h"

namespace cloche {
namespace {

std::string route_of(std::string_view id, std::string_view rest = "") {
  if (id.empty()) {
    throw Error(Code::kInvalidArgument, "the sandbox's id is empty");
  }
  return concat("/v1/sandboxes/", http::percent_encode(id), rest);
}

std::string selecting(const Labels& labels) {
  std::string target = "/v1/sandboxes?";
  for (const auto& [name, value] : labels) {
    target += concat("label=", http::percent_encode(concat(name, "=", value)), "&");
  }
  return target;
}

// JSON would quietly replace the bytes, and another command would run than was asked for.
void require_text(const api::Command& command) {
  std::vector<std::string> texts = command.argv;
  for (const auto& text : {command.command, command.cwd, command.user}) {
    texts.push_back(text.value_or(""));
  }
  for (const auto& [name, value] : command.env) {
    texts.push_back(concat(name, "=", value));
  }

  for (const std::string& text : texts) {
    if (!is_utf8(text)) {
      throw Error(Code::kInvalidArgument,
                  concat(quote(text), " is not valid UTF-8; pass such bytes on stdin"));
    }
  }
}

void dispatch(const api::ExecEvent& event, const CommandStreams& streams,
              std::optional<api::CommandResult>& result) {
  if (event.output && streams.on_output) {
    streams.on_output(from_base64(*event.output));
  }
  if (event.error_output && streams.on_error_output) {
    streams.on_error_output(from_base64(*event.error_output));
  }
  if (event.error) {
    throw Error(code_named(event.error->code), event.error->message);
  }
  if (event.result) {
    result = event.result;
  }
}

}  // namespace

Client::Client(NodeAddress address)
    : connection_(std::make_unique<ClientConnection>(std::move(address))) {}
Client::Client(Client&&) noexcept = default;
Client& Client::operator=(Client&&) noexcept = default;
Client::~Client() = default;

void Client::check_health() {
  connection_->request("GET", "/healthz");
}

api::Info Client::info() {
  return decode<api::Info>(connection_->request("GET", "/v1/info"));
}

api::Sandbox Client::create(const api::SandboxSpec& spec) {
  return decode<api::Sandbox>(connection_->request("POST", "/v1/sandboxes", encode(spec)));
}

api::Sandbox Client::get(std::string_view id) {
  return decode<api::Sandbox>(connection_->request("GET", route_of(id)));
}

std::vector<api::Sandbox> Client::list(const Labels& labels) {
  std::vector<api::Sandbox> all;
  for (std::optional<std::string> cursor = "0"; cursor;) {
    const auto page = decode<api::SandboxPage>(connection_->request(
        "GET", concat(selecting(labels), "cursor=", http::percent_encode(*cursor))));
    all.insert(all.end(), page.sandboxes.begin(), page.sandboxes.end());
    cursor = page.next_cursor;
  }
  return all;
}

api::Sandbox Client::lease(std::string_view id, double ttl_seconds) {
  return decode<api::Sandbox>(connection_->request("POST", route_of(id, "/lease"),
                                                   encode(api::Lease{.ttl_seconds = ttl_seconds})));
}

void Client::remove(std::string_view id) {
  connection_->request("DELETE", route_of(id));
}

std::vector<std::string> Client::remove_selected(const Labels& labels) {
  return decode<api::Deleted>(connection_->request("DELETE", selecting(labels))).deleted;
}

api::CommandResult Client::exec(std::string_view id, const api::Command& command) {
  require_text(command);
  return decode<api::CommandResult>(
      connection_->request("POST", route_of(id, "/exec"), encode(command)));
}

api::CommandResult Client::exec(std::string_view id, const api::Command& command,
                                const CommandStreams& streams) {
  require_text(command);

  std::optional<api::CommandResult> result;
  std::string pending;
  connection_->converse(route_of(id, "/exec/stream"), encode(command) + "\n", streams.input,
                        [&](std::string_view piece) {
                          pending += piece;
                          for (std::size_t end = 0; (end = pending.find('\n')) != std::string::npos;
                               pending.erase(0, end + 1)) {
                            dispatch(
                                decode<api::ExecEvent>(std::string_view(pending).substr(0, end)),
                                streams, result);
                          }
                        });

  if (!result) {
    throw Error(Code::kInternal, "the node ended the stream without a result");
  }
  return *result;
}

}  // namespace cloche
