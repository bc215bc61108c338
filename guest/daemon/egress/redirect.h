// Leads a TCP connection to any port of a made-up address to the one listener, so that we hold no
// port that a workload could want. It uses nftables' tproxy, which tracks no connections and
// changes no packet, so an accepted socket's own address says where the client was going.
#pragma once

namespace cloche::guest {

// Needs CAP_NET_ADMIN. False if the kernel has no nftables with tproxy for us.
bool install_redirect();

}  // namespace cloche::guest
