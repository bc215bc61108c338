// Finds the node that a client should talk to.
#include "cloche/client.h"
#include "cloche/environment.h"
#include "libs/http/tcp.h"
#include "sdk/cpp/node_url.h"

namespace cloche {
namespace {

constexpr const char* kDefaultUrl = "http://127.0.0.1:7070";

std::string announced_url() {
  if (const auto text = try_read_file(default_data_dir() / kAnnouncementFile)) {
    for (const api::Endpoint& endpoint : decode<api::Announcement>(*text).endpoints) {
      if (endpoint.protocol == "http") {
        return endpoint.url;
      }
    }
  }
  return kDefaultUrl;
}

// The token in the data folder is for a node on this machine, and goes to no other.
std::string local_token(const std::string& url) {
  const NodeUrl place = parse_node_url(url);
  if (place.tcp && !http::is_loopback(place.tcp->host) && url != announced_url()) {
    throw Error(Code::kUnauthenticated,
                concat("set CLOCHE_TOKEN to the token of the node at ", url));
  }
  const std::string kept = try_read_file(default_data_dir() / kTokenFile).value_or("");
  return std::string(trim(without_byte_order_mark(kept)));
}

}  // namespace

NodeAddress NodeAddress::discover() {
  const std::optional<std::string> url = variable("CLOCHE_URL");
  const std::optional<std::string> token = variable("CLOCHE_TOKEN");

  NodeAddress address{.url = url ? *url : announced_url()};
  address.token = token ? *token : local_token(address.url);
  address.ca_file = variable("CLOCHE_CA_FILE").value_or("");
  return address;
}

}  // namespace cloche
