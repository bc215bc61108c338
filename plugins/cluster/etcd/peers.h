// Calls to other nodes, and theirs to this one. They go over TLS 1.3 with a pre-shared key, so only
// those that know the cluster's secret can make or read one. Whoever does is trusted entirely.
#pragma once

#include <map>
#include <memory>

#include "cloche/api/cluster.h"
#include "plugins/cluster/etcd/link.h"

namespace cloche::cluster {

class Peers {
 public:
  Peers(std::string key, TaskGroup& tasks);

  // Runs until it is stopped.
  Task<> accept_from(Fd listener);

  // As `forward` of cluster/1.
  Task<api::Relay> forward(std::string address, api::Relayed call, Fds& fds);

  // The next call to that address dials afresh.
  void hang_up(const std::string& address) { idle_.erase(address); }

 private:
  using LinkPtr = std::unique_ptr<Link>;

  Task<LinkPtr> link_to(std::string address);
  Task<> serve(Fd socket);
  [[nodiscard]] net::TlsSession session(void (*set_role)(SSL*)) const;

  std::string key_;
  net::TlsContext context_;
  TaskGroup* tasks_;
  std::map<std::string, std::vector<LinkPtr>> idle_;  // By address.
  std::size_t strangers_ = 0;  // Connections that have yet to prove themselves.
};

}  // namespace cloche::cluster
