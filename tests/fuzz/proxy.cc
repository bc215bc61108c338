// What a sandbox sends the egress proxy: its opening, its requests and the places that they name.
#include "core/host/host.h"
#include "libs/http/parser.h"
#include "libs/net/rules.h"
#include "libs/net/url.h"
#include "plugins/egress/proxy/opening.h"
#include "tests/fuzz/support.h"

namespace cloche::fuzz {
namespace {

void try_opening(std::string_view input) {
  static core::Host host;
  Connection connection(pieces_of(input));
  net::Stream client(std::move(connection.server));
  host.run(egress::read_opening(client, true));
  insist(input.starts_with(client.unread()), "the opening stays unread");
}

void try_endpoint(const net::Endpoint& endpoint) {
  const auto again = unless_refused([&] { return net::Endpoint::parse(endpoint.text(), 0); });
  insist(again == endpoint, "a host has one spelling");
}

void try_target(const std::string& target) {
  if (const auto endpoint = unless_refused([&] { return net::Endpoint::parse(target, 1); })) {
    try_endpoint(*endpoint);
  }

  const auto url = unless_refused([&] { return net::Url::parse(target); });
  if (url) {
    try_endpoint(url->endpoint);
  }
  if (const auto path =
          unless_refused([&] { return net::normal_path(url ? url->target : target); })) {
    insist((*path + "/").find("/../") == std::string::npos, "a path does not climb");
  }
}

// As the origin would read what the proxy passes on.
void try_passing_on(const http::Head& head) {
  const http::Fields fields = head.end_to_end_fields();
  const std::string sent =
      http::format_head(concat(head.method, " ", head.target, " HTTP/1.1"), fields);

  http::Parser origin(http::Direction::kRequests, 2 * sent.size());
  origin.begin_message();
  const http::Head* read = nullptr;
  feed(origin, {sent}, [&] { read = origin.head(); });
  insist(read != nullptr && read->target == head.target && read->fields.size() == fields.size(),
         "a request smuggles nothing");
}

void try_requests(std::string_view input) {
  http::Parser parser(http::Direction::kRequests);
  parser.begin_message();
  std::vector<http::Head> heads;
  bool in_body = false;
  std::size_t body_bytes = 0;

  const auto take = [&] {
    for (const http::Head* head = nullptr; in_body || (head = parser.head()) != nullptr;) {
      if (!std::exchange(in_body, true)) {
        heads.push_back(*head);
      }
      for (auto piece = parser.body(); !piece.empty(); piece = parser.body()) {
        body_bytes += piece.size();
      }
      if (!parser.message_ended()) {
        return;
      }
      in_body = false;
      parser.begin_message();
    }
  };
  try {
    feed(parser, pieces_of(input), take);
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): what came before it still counts.
  }

  insist(body_bytes <= input.size(), "bodies hold no more than was sent");
  for (const http::Head& head : heads) {
    try_target(head.target);
    try_passing_on(head);
  }
}

}  // namespace

void try_input(std::string_view input) {
  try_opening(input);
  try_requests(input);
}

}  // namespace cloche::fuzz
