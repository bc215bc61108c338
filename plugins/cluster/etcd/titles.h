// Which node has which sandbox. Its functions are those of cluster/1.
//
//   titles/ID     an api::Title
//   archives/ID   the same again while it has an archive, so that those can be listed
#pragma once

#include <map>

#include "plugins/cluster/etcd/membership.h"

namespace cloche::cluster {

class Titles {
 public:
  // What is dropped beyond this is made good: the core notes its sandboxes again when etcd is back,
  // and releases a stale title when somebody follows it.
  static constexpr std::size_t kMaxUnwritten = 100'000;

  Titles(Etcd& etcd, const Membership& membership, const Member& self,
         std::size_t max_unwritten = kMaxUnwritten)
      : etcd_(&etcd),
        membership_(&membership),
        node_(self.status.name),
        instance_(self.instance),
        max_unwritten_(max_unwritten) {}

  void note(const api::Title& title);
  Task<> release(api::Title title);
  Task<api::Tenure> hold(api::Title title);
  Task<api::Tenure> take(api::Title title);
  Task<api::Title> locate(api::Title title);
  Task<api::Titles> archives();

  // Writes what note() and release() have left for later.
  Task<> keep_writing();

 private:
  struct Found {
    Entry entry;
    std::string ledger;
  };

  Task<Found> read(std::string id);
  Task<bool> replace(const api::Title& title, std::int64_t revision);
  [[nodiscard]] std::string as_ours(const api::Title& title,
                                    std::optional<std::string> archive = std::nullopt) const;
  [[nodiscard]] Transaction erasure(const std::string& id, const std::string& value) const;
  void leave_for_later(const std::string& id, Transaction transaction);

  Etcd* etcd_;
  const Membership* membership_;
  std::string node_;
  std::string instance_;
  std::size_t max_unwritten_;
  std::map<std::string, Transaction> unwritten_;
  Signal added_;
};

}  // namespace cloche::cluster
