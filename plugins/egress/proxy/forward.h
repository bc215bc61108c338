// One HTTP request: it is decided, gets its secrets, and goes to the origin. The answer comes back
// with those secrets blanked. Both heads are written anew, so the two ends cannot read them apart.
#pragma once

#include "libs/net/url.h"
#include "plugins/egress/proxy/sandbox.h"

namespace cloche::egress {

// What a request's own Host field counts for. The origin always gets the URL's.
enum class Host : std::uint8_t { kIgnored, kMustAgree };

// Returns whether another request may follow. A failure is answered here, unless the answer has
// begun. It throws kCancelled if the connection is to be cut at once.
Task<bool> forward(Sandbox& sandbox, net::HttpStream& client, const http::Head& request,
                   net::Url url, Host host = Host::kIgnored);

}  // namespace cloche::egress
