#include "plugins/cluster/etcd/etcd.h"

#include "libs/crypto/crypto.h"
#include "libs/net/dial.h"

namespace cloche::cluster {
namespace {

constexpr std::size_t kMaxIdle = 8;
constexpr std::size_t kMaxAnswerBytes = std::size_t{1} << 30;

std::int64_t number(const std::string& text) {
  return parse_integer(text).value_or(0);
}

template <class Reply>
Task<Reply> decoded(Task<std::string> answer) {
  const std::string json = co_await within(kEtcdLimit, "it does not answer", std::move(answer));
  co_return decode<Reply>(json);
}

}  // namespace

Etcd::Etcd(const Config& config, const Path& config_dir)
    : prefix_(config.prefix + "/v1/"),
      trust_(config.ca_file ? std::optional(config_dir / *config.ca_file) : std::nullopt) {
  for (const std::string& endpoint : config.endpoints) {
    endpoints_.push_back(net::Url::parse(trim(endpoint)));
  }
  if (config.ca_file && net::certificates_in(read_file(config_dir / *config.ca_file)).empty()) {
    throw Error(Code::kInvalidArgument, "ca_file holds no certificate in PEM");
  }
  if (const auto& own = config.client_tls) {
    trust_.identify_with(config_dir / own->cert_file, config_dir / own->key_file);
  }
}

Step Etcd::get(std::string_view key) const {
  return {.request_range = Request{.key = wire_key(key)}};
}

Step Etcd::get_all(std::string_view prefix) const {
  return {.request_range = Request{.key = wire_key(prefix), .range_end = end_of(prefix)}};
}

Step Etcd::put(std::string_view key, std::string_view value,
               std::optional<std::string> lease) const {
  return {.request_put =
              Request{.key = wire_key(key), .value = to_base64(value), .lease = std::move(lease)}};
}

Step Etcd::erase(std::string_view key) const {
  return {.request_delete_range = Request{.key = wire_key(key)}};
}

Condition Etcd::unchanged_since(std::string_view key, std::int64_t revision) const {
  return {.key = wire_key(key), .target = "MOD", .mod_revision = concat(revision)};
}

Condition Etcd::holds(std::string_view key, std::string_view value) const {
  return {.key = wire_key(key), .target = "VALUE", .value = to_base64(value)};
}

template <class T>
Task<T> Etcd::or_fail(Task<T> work) {
  const std::size_t used = current_;
  try {
    co_return co_await work;
  } catch (const Error& error) {
    if (error.code() == Code::kCancelled) {
      throw;
    }
    last_failure_ = concat("etcd at ", endpoints_.at(used).endpoint.text(), ": ", error.what());
  }

  current_ = (used + 1) % endpoints_.size();
  idle_.clear();
  failed_.notify();
  throw Error(Code::kNoCapacity, last_failure_);
}

Task<Outcome> Etcd::run(Transaction transaction) {
  const TransactionResult result =
      co_await or_fail(decoded<TransactionResult>(exchange("kv/txn", encode(transaction))));

  Outcome outcome{.succeeded = result.succeeded, .revision = number(result.header.revision)};
  for (const StepResult& step : result.responses) {
    std::vector<Entry>& entries = outcome.read.emplace_back();
    for (const Pair& pair : step.response_range.kvs) {
      entries.push_back(entry_of(pair, true));
    }
  }
  co_return outcome;
}

Task<> Etcd::run_all(Batch batch) {
  co_await or_fail(decoded<TransactionResult>(exchange("kv/txn", encode(batch))));
}

Task<std::string> Etcd::grant_lease(std::int64_t ttl_seconds) {
  const Lease asked{.ttl = concat(ttl_seconds)};
  const Lease granted = co_await or_fail(decoded<Lease>(exchange("lease/grant", encode(asked))));
  co_return granted.id.value_or("");
}

Task<bool> Etcd::renew_lease(std::string lease) {
  const Lease asked{.id = std::move(lease)};
  const Renewal renewal =
      co_await or_fail(decoded<Renewal>(exchange("lease/keepalive", encode(asked))));
  co_return number(renewal.result.ttl.value_or("0")) > 0;
}

Task<> Etcd::watch(std::string prefix, std::int64_t after,
                   std::function<Task<>(std::vector<Entry>)> take) {
  const WatchRequest request{
      {.key = wire_key(prefix), .range_end = end_of(prefix), .start_revision = concat(after + 1)}};
  return or_fail(follow(encode(request), std::move(take)));
}

Task<> Etcd::until_failure() {
  co_await failed_.wait();
  throw Error(Code::kNoCapacity, last_failure_);
}

std::string Etcd::wire_key(std::string_view key) const {
  return to_base64(concat(prefix_, key));
}

std::string Etcd::end_of(std::string_view prefix) const {
  std::string end(prefix);
  ++end.back();
  return wire_key(end);
}

Entry Etcd::entry_of(const Pair& pair, bool exists) const {
  return {.key = from_base64(pair.key).substr(prefix_.size()),
          .value = exists ? std::optional(from_base64(pair.value)) : std::nullopt,
          .revision = number(pair.mod_revision)};
}

// Returns once the head of a good answer has come.
Task<Etcd::Connection> Etcd::send(std::string path, std::string json) {
  const net::Url url = endpoints_.at(current_);
  std::erase_if(idle_, [](const Connection& one) { return !one->is_quiet(); });
  Connection connection;
  if (idle_.empty()) {
    const std::vector<net::Address> addresses = co_await net::resolve(url.endpoint.host);
    Fd socket = co_await net::dial(addresses, url.endpoint.port);
    connection = std::make_unique<net::HttpStream>(std::move(socket), http::Direction::kResponses,
                                                   http::kMaxHeadBytes);
    if (url.secure) {
      net::TlsSession session = co_await trust_.session_for(url.endpoint.host);
      co_await connection->start_tls(std::move(session));
    }
  } else {
    connection = std::move(idle_.back());
    idle_.pop_back();
  }

  // A member of etcd's that has lost its leader is to say so, and not keep us waiting.
  const std::string head = http::format_head(concat("POST /v3/", path, " HTTP/1.1"),
                                             {{"Host", url.endpoint.text()},
                                              {"Content-Type", "application/json"},
                                              {"Grpc-Metadata-Hasleader", "true"}},
                                             json.size());
  co_await connection->write(head + json);
  const http::Head* answer = co_await connection->read_head();
  if (answer == nullptr) {
    throw Error(Code::kInternal, "it hung up without an answer");
  }
  if (const int status = answer->status; status != 200) {
    const std::string complaint = co_await connection->read_rest(kMaxAnswerBytes);
    throw Error(Code::kInternal, concat("it answered ", status, " with ", quote(complaint)));
  }
  co_return connection;
}

Task<std::string> Etcd::exchange(std::string path, std::string json) {
  const std::size_t used = current_;
  Connection connection = co_await send(std::move(path), std::move(json));
  std::string answer = co_await connection->read_rest(kMaxAnswerBytes);
  if (idle_.size() < kMaxIdle && used == current_) {
    idle_.push_back(std::move(connection));
  }
  co_return answer;
}

Task<> Etcd::follow(std::string json, std::function<Task<>(std::vector<Entry>)> take) {
  const Connection connection =
      co_await within(kEtcdLimit, "it does not answer", send("watch", std::move(json)));
  std::string text;
  for (auto piece = co_await connection->read_body(); !piece.empty();
       piece = co_await connection->read_body()) {
    const std::size_t searched = text.size();
    if (text.append(piece).size() > kMaxAnswerBytes) {
      throw Error(Code::kInternal,
                  concat("a line of its watch is over ", kMaxAnswerBytes, " bytes"));
    }
    for (std::size_t end = text.find('\n', searched); end != std::string::npos;
         end = text.find('\n')) {
      const auto line = decode<WatchLine>(std::string_view(text).substr(0, end));
      if (!line.result || line.result->canceled) {
        throw Error(Code::kInternal, "it has cancelled the watch: " + quote(text));
      }
      text.erase(0, end + 1);

      std::vector<Entry> changes;
      for (const Event& event : line.result->events) {
        changes.push_back(entry_of(event.kv, event.type != "DELETE"));
      }
      co_await take(std::move(changes));
    }
  }
  throw Error(Code::kInternal, "it has ended the watch");
}

}  // namespace cloche::cluster
