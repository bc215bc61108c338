#include "plugins/cluster/etcd/titles.h"

namespace cloche::cluster {
namespace {

constexpr const char* kTitles = "titles/";
constexpr const char* kArchives = "archives/";

// etcd takes 128 steps in a transaction, by default, and nested ones count.
constexpr std::size_t kBatchSize = 100;
constexpr auto kBatchDelay = std::chrono::milliseconds(20);

}  // namespace

void Titles::note(const api::Title& title) {
  const std::string key = kTitles + title.id;
  leave_for_later(title.id, {.compare = {etcd_->unchanged_since(key, 0)},
                             .success = {etcd_->put(key, as_ours(title))}});
}

Task<> Titles::release(api::Title title) {
  if (title.instance.value_or(instance_) == instance_) {
    leave_for_later(title.id, erasure(title.id, as_ours(title)));
    co_return;
  }
  membership_->require_connected();
  const api::Title theirs{
      .id = title.id, .tenant = title.tenant, .node = title.node, .instance = title.instance};
  co_await etcd_->run(erasure(title.id, encode(theirs)));
}

Task<api::Tenure> Titles::hold(api::Title title) {
  unwritten_.erase(title.id);
  for (;;) {
    const Found found = co_await read(title.id);
    api::Tenure tenure{.held = title.ledger != found.ledger, .ledger = found.ledger};
    if (const auto& value = found.entry.value) {
      tenure.held = decode<api::Title>(*value).instance == instance_;
    }
    if (!tenure.held) {
      co_return tenure;
    }
    if (const bool replaced = co_await replace(title, found.entry.revision); replaced) {
      co_return tenure;
    }
  }
}

Task<api::Tenure> Titles::take(api::Title title) {
  unwritten_.erase(title.id);
  const Found found = co_await read(title.id);
  api::Tenure tenure{.held = false, .ledger = found.ledger};
  if (title.archive && found.entry.value && decode<api::Title>(*found.entry.value) == title) {
    tenure.held = co_await replace(title, found.entry.revision);
  }
  co_return tenure;
}

Task<api::Title> Titles::locate(api::Title title) {
  const Found found = co_await read(title.id);
  co_return found.entry.value ? decode<api::Title>(*found.entry.value) : api::Title{.id = title.id};
}

Task<api::Titles> Titles::archives() {
  membership_->require_connected();
  const Transaction look{.success = {etcd_->get_all(kArchives)}};
  const Outcome outcome = co_await etcd_->run(look);

  api::Titles all;
  for (const Entry& entry : outcome.read.at(0)) {
    all.titles.push_back(decode<api::Title>(entry.value.value()));
  }
  co_return all;
}

Task<> Titles::keep_writing() {
  while (true) {
    if (unwritten_.empty()) {
      co_await added_.wait();
      co_await sleep_for(kBatchDelay);
    }

    Batch batch;
    std::map<std::string, Transaction> sent;
    while (!unwritten_.empty() && sent.size() < kBatchSize) {
      batch.success.push_back({unwritten_.begin()->second});
      sent.insert(unwritten_.extract(unwritten_.begin()));
    }
    try {
      co_await etcd_->run_all(std::move(batch));
    } catch (const Error&) {
      unwritten_.merge(sent);  // What has come since goes before them.
      throw;
    }
  }
}

Task<Titles::Found> Titles::read(std::string id) {
  membership_->require_connected();
  const Transaction look{.success = {etcd_->get(kTitles + id), etcd_->get(kLedgerKey)}};
  const Outcome outcome = co_await etcd_->run(look);
  const std::optional<std::string> ledger = outcome.one(1).value;
  if (!ledger) {
    throw Error(Code::kNoCapacity, "etcd has been wiped, and the nodes have yet to fill it again");
  }
  co_return Found{.entry = outcome.one(0), .ledger = *ledger};
}

// By its revision, so that a write of ours which was given up on can never land after this one.
Task<bool> Titles::replace(const api::Title& title, std::int64_t revision) {
  const std::string value = as_ours(title, title.archive);
  const std::string archive_key = kArchives + title.id;
  const Transaction swap{
      .compare = {etcd_->unchanged_since(kTitles + title.id, revision)},
      .success = {etcd_->put(kTitles + title.id, value),
                  title.archive ? etcd_->put(archive_key, value) : etcd_->erase(archive_key)}};
  const Outcome outcome = co_await etcd_->run(swap);
  co_return outcome.succeeded;
}

std::string Titles::as_ours(const api::Title& title, std::optional<std::string> archive) const {
  return encode(api::Title{.id = title.id,
                           .tenant = title.tenant,
                           .node = node_,
                           .instance = instance_,
                           .archive = std::move(archive)});
}

Transaction Titles::erasure(const std::string& id, const std::string& value) const {
  return {.compare = {etcd_->holds(kTitles + id, value)}, .success = {etcd_->erase(kTitles + id)}};
}

void Titles::leave_for_later(const std::string& id, Transaction transaction) {
  if (unwritten_.size() < max_unwritten_ || unwritten_.contains(id)) {
    unwritten_[id] = std::move(transaction);
    added_.notify();
  }
}

}  // namespace cloche::cluster
