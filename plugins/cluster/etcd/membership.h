// The node's stay in the cluster: its lease, its reports, and its copy of what all nodes follow.
// Whenever etcd fails, the stay begins again from nothing, so there is one way to heal.
//
//   live/ledger          a random name, so that a wiped etcd is not taken for an empty cluster
//   live/members/NAME    a Member, under that node's lease
//   live/documents/KEY   the core's
//   live/version         rewritten with each document, so that a reader knows what to wait for
#pragma once

#include <map>
#include <set>

#include "cloche/api/member.h"
#include "plugins/cluster/etcd/etcd.h"

namespace cloche::cluster {

inline constexpr const char* kLedgerKey = "live/ledger";

class Membership {
 public:
  Membership(Etcd& etcd, const Config& config, Member self)
      : etcd_(&etcd), config_(&config), self_(std::move(self)) {}

  // Runs until it is stopped. `beside` runs during each stay.
  Task<> run(std::function<Task<>()> beside);

  // Waits for the first try. Throws if the node's name is taken, or its secret is not the others'.
  Task<> until_tried();

  [[nodiscard]] bool is_connected() const { return ledger_.has_value(); }

  // Throws kNoCapacity.
  void require_connected() const;

  [[nodiscard]] bool has_member(const std::string& node) const;

  // Of a member, or of one that was.
  [[nodiscard]] std::optional<std::string> address_of(const std::string& node) const;

  // As those of cluster/1.
  Task<api::Document> write(api::Document document);
  Task<> catch_up();

 private:
  Task<> stay(const std::function<Task<>()>& beside);
  Task<Outcome> read_all();
  [[nodiscard]] bool lacks_a_member(const std::vector<Entry>& entries) const;
  Task<> enrol(const std::vector<Entry>& entries);
  Task<> take(std::vector<Entry> changes);
  Task<> tell_core(std::vector<Entry> entries, bool whole);
  Task<> keep_lease();
  Task<> keep_reporting();
  Task<> until_seen(std::int64_t revision);
  [[nodiscard]] std::string own_key() const;

  Etcd* etcd_;
  const Config* config_;
  Member self_;
  std::optional<std::string> lease_;
  std::optional<std::string> ledger_;
  std::optional<Error> trouble_;  // Why the last stay has ended.
  std::int64_t enrolled_ = 0;     // The revision at which this stay began.
  std::int64_t seen_ = 0;         // The revision that the core has been told of.
  std::map<std::string, std::string> addresses_;
  std::set<std::string> members_;  // As the core was last told.
  Signal changed_;
};

}  // namespace cloche::cluster
