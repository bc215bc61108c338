// What a SOCKS client sends the egress proxy.
#include "plugins/egress/proxy/socks.h"

#include "core/host/host.h"
#include "tests/fuzz/support.h"

namespace cloche::fuzz {
namespace {

std::optional<net::Endpoint> place_asked_for(const Pieces& pieces) {
  static core::Host host;
  Connection connection(pieces);
  net::Stream client(std::move(connection.server));
  return unless_refused([&] { return host.run(egress::read_socks_request(client)); });
}

}  // namespace

void try_input(std::string_view input) {
  // Longer pieces than a first read takes would be cut short, and no request is that long.
  constexpr std::size_t kLongestRequest = 600;
  input = input.substr(0, kLongestRequest);

  insist_that_cuts_change_nothing(input, place_asked_for);
  if (const auto place = place_asked_for({input})) {
    insist(unless_refused([&] { return net::normal_host(place->host); }) == place->host,
           "a host has one spelling");
    insist(place->port >= 0 && place->port <= net::kLastPort, "a port is in range");
  }
}

}  // namespace cloche::fuzz
