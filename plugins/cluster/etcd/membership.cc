#include "plugins/cluster/etcd/membership.h"

#include <algorithm>

#include "cloche/call.h"
#include "cloche/host.h"
#include "cloche/random.h"

namespace cloche::cluster {
namespace {

constexpr const char* kLive = "live/";
constexpr const char* kVersionKey = "live/version";
constexpr std::string_view kMembers = "live/members/";
constexpr std::string_view kDocuments = "live/documents/";

constexpr auto kRegrouping = kEtcdLimit + std::chrono::seconds(1);

// So that many nodes do not all come back at once.
Duration retry_delay() {
  return std::chrono::milliseconds(250 + (random_number() % 500));
}

}  // namespace

Task<> Membership::run(std::function<Task<>()> beside) {
  while (true) {
    try {
      co_await stay(beside);
    } catch (const Error& error) {
      if (error.code() == Code::kCancelled) {
        throw;
      }
      if (!trouble_ || trouble_->code() != error.code()) {
        log(CLOCHE_LOG_WARNING, "out of touch with the cluster, and trying again: ", error.what());
      }
      trouble_ = error;
    }

    ledger_.reset();
    changed_.notify();
    const api::News none;
    co_await call(api::member::kObserve, none);
    co_await sleep_for(retry_delay());
  }
}

Task<> Membership::until_tried() {
  while (!ledger_ && !trouble_) {
    co_await changed_.wait();
  }
  if (trouble_ && trouble_->code() == Code::kConflict) {
    throw Error(*trouble_);
  }
}

void Membership::require_connected() const {
  if (!ledger_) {
    throw Error(Code::kNoCapacity, concat("this needs the cluster's ledger, which is out of reach",
                                          trouble_ ? concat(": ", trouble_->what()) : ""));
  }
}

bool Membership::has_member(const std::string& node) const {
  return members_.contains(concat(kMembers, node));
}

std::optional<std::string> Membership::address_of(const std::string& node) const {
  const auto found = addresses_.find(node);
  return found == addresses_.end() ? std::nullopt : std::optional(found->second);
}

Task<api::Document> Membership::write(api::Document document) {
  require_connected();
  const std::string key = concat(kDocuments, document.key);
  const Transaction change{
      .success = {etcd_->get(key),
                  document.value ? etcd_->put(key, *document.value) : etcd_->erase(key),
                  etcd_->put(kVersionKey, "")}};
  const Outcome outcome = co_await etcd_->run(change);

  // It is written, whether or not we hear so.
  co_await quietly(within(kEtcdLimit, "", until_seen(outcome.revision)));
  document.value = outcome.one(0).value;
  co_return document;
}

Task<> Membership::catch_up() {
  require_connected();
  const Transaction look{.success = {etcd_->get(kVersionKey)}};
  const Outcome outcome = co_await etcd_->run(look);
  co_await within(kEtcdLimit, "the watch has stalled", until_seen(outcome.one(0).revision));
}

Task<Outcome> Membership::read_all() {
  return etcd_->run({.compare = {etcd_->unchanged_since(kLedgerKey, 0)},
                     .success = {etcd_->put(kLedgerKey, random_name()), etcd_->get_all(kLive)},
                     .failure = {etcd_->get_all(kLive)}});
}

bool Membership::lacks_a_member(const std::vector<Entry>& entries) const {
  std::set<std::string> missing = members_;
  missing.erase(own_key());
  for (const Entry& entry : entries) {
    missing.erase(entry.key);
  }
  return !missing.empty();
}

Task<> Membership::stay(const std::function<Task<>()>& beside) {
  Outcome all = co_await read_all();
  co_await enrol(all.read.back());

  // Those that have lost etcd along with us have not left, and are about to come back too.
  for (const auto limit = Clock::now() + kRegrouping;
       lacks_a_member(all.read.back()) && Clock::now() < limit;) {
    co_await sleep_for(retry_delay() / 2);
    all = co_await read_all();
    co_await enrol(all.read.back());
  }

  const std::vector<Entry>& entries = all.read.back();
  members_.clear();
  ledger_ = std::ranges::find(entries, kLedgerKey, &Entry::key)->value;
  co_await tell_core(entries, true);
  seen_ = all.revision;
  trouble_.reset();
  changed_.notify();
  log(CLOCHE_LOG_INFO, "in the cluster as ", quote(self_.status.name));

  co_await all_of(etcd_->until_failure(),
                  etcd_->watch(kLive, all.revision, std::bind_front(&Membership::take, this)),
                  keep_lease(), keep_reporting(), beside());
}

Task<> Membership::enrol(const std::vector<Entry>& entries) {
  std::int64_t revision = 0;
  for (const Entry& entry : entries) {
    if (!entry.key.starts_with(kMembers)) {
      continue;
    }
    const auto member = decode<Member>(entry.value.value());
    if (entry.key == own_key() && member.instance != self_.instance) {
      throw Error(Code::kConflict, concat("the node at ", member.address, " has the name ",
                                          quote(self_.status.name), "; give this one another"));
    }
    if (entry.key != own_key() && member.fingerprint != self_.fingerprint) {
      throw Error(Code::kConflict, concat("this node's secret is not that of the member ",
                                          quote(member.status.name)));
    }
    revision = entry.key == own_key() ? entry.revision : revision;
  }

  bool is_alive = false;
  if (lease_) {
    is_alive = co_await etcd_->renew_lease(*lease_);
  }
  if (!is_alive) {
    lease_ = co_await etcd_->grant_lease(config_->lease_seconds);
  }

  const std::string name = self_.status.name;
  self_.status = co_await call(api::member::kReport, kNothing);
  self_.status.name = name;
  const Transaction enrolment{.compare = {etcd_->unchanged_since(own_key(), revision)},
                              .success = {etcd_->put(own_key(), encode(self_), lease_)}};
  const Outcome outcome = co_await etcd_->run(enrolment);
  enrolled_ = outcome.revision;
  if (!outcome.succeeded) {
    throw Error(Code::kNoCapacity, "the node's key in etcd changed as it joined");
  }
}

// What goes with the ledger's name has not been deleted by any node, and the core must not hear so.
Task<> Membership::take(std::vector<Entry> changes) {
  for (const Entry& change : changes) {
    if (change.key == kLedgerKey ||
        (change.key == own_key() && !change.value && change.revision > enrolled_)) {
      throw Error(Code::kNoCapacity, concat("the key ", change.key, " has gone"));
    }
  }
  if (!changes.empty()) {
    const std::int64_t revision = changes.back().revision;
    co_await tell_core(std::move(changes), false);
    seen_ = revision;
    changed_.notify();
  }
}

Task<> Membership::tell_core(std::vector<Entry> entries, bool whole) {
  std::map<std::string, std::optional<std::string>> latest;
  for (Entry& entry : entries) {
    latest[entry.key] = std::move(entry.value);
  }

  api::News news{.ledger = ledger_, .whole = whole};
  for (auto& [key, value] : latest) {
    if (key.starts_with(kDocuments)) {
      news.documents.push_back({.key = key.substr(kDocuments.size()), .value = std::move(value)});
    } else if (key.starts_with(kMembers) && value) {
      auto member = decode<Member>(*value);
      members_.insert(key);
      addresses_[member.status.name] = member.address;
      news.members.push_back(std::move(member.status));
    } else if (key.starts_with(kMembers)) {
      members_.erase(key);
      news.departed.push_back(key.substr(kMembers.size()));
      log(CLOCHE_LOG_WARNING, "the node ", quote(news.departed.back()), " has left the cluster");
    }
  }
  co_await call(api::member::kObserve, news);
}

Task<> Membership::keep_lease() {
  for (bool is_alive = true; is_alive; is_alive = co_await etcd_->renew_lease(lease_.value())) {
    co_await sleep_for(seconds(static_cast<double>(config_->lease_seconds) / 3));
  }
  throw Error(Code::kNoCapacity, "the node's lease has run out");
}

Task<> Membership::keep_reporting() {
  while (true) {
    co_await sleep_for(seconds(config_->report_seconds));
    api::NodeStatus status = co_await call(api::member::kReport, kNothing);
    status.name = self_.status.name;

    self_.status.reported_unix_us = status.reported_unix_us;
    if (status != self_.status) {
      self_.status = std::move(status);
      const Transaction report{.success = {etcd_->put(own_key(), encode(self_), lease_)}};
      co_await etcd_->run(report);
    }
  }
}

Task<> Membership::until_seen(std::int64_t revision) {
  while (ledger_ && seen_ < revision) {
    co_await changed_.wait();
  }
}

std::string Membership::own_key() const {
  return concat(kMembers, self_.status.name);
}

}  // namespace cloche::cluster
