// A client of etcd 3.4 or later, through its JSON gateway. Keys are given without the prefix.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "cloche/concurrency.h"
#include "libs/net/http_stream.h"
#include "libs/net/url.h"
#include "plugins/cluster/etcd/config.schema.h"
#include "plugins/cluster/etcd/etcd.schema.h"

namespace cloche::cluster {

inline constexpr auto kEtcdLimit = std::chrono::seconds(3);

struct Entry {
  std::string key;
  std::optional<std::string> value;  // Nothing if it is missing, or has been deleted.
  std::int64_t revision = 0;         // Of its last change. 0 if it is missing.
};

struct Outcome {
  // What the step at that place has read, of one key.
  [[nodiscard]] Entry one(std::size_t step) const {
    return read.at(step).empty() ? Entry() : read.at(step).front();
  }

  bool succeeded = false;
  std::int64_t revision = 0;
  std::vector<std::vector<Entry>> read;  // By step.
};

// Whatever goes wrong is thrown as kNoCapacity, and the next endpoint is used from then on.
class Etcd {
 public:
  // Throws kInvalidArgument.
  Etcd(const Config& config, const Path& config_dir);

  [[nodiscard]] Step get(std::string_view key) const;
  [[nodiscard]] Step get_all(std::string_view prefix) const;
  [[nodiscard]] Step put(std::string_view key, std::string_view value,
                         std::optional<std::string> lease = std::nullopt) const;
  [[nodiscard]] Step erase(std::string_view key) const;
  [[nodiscard]] Condition unchanged_since(std::string_view key, std::int64_t revision) const;
  [[nodiscard]] Condition holds(std::string_view key, std::string_view value) const;

  Task<Outcome> run(Transaction transaction);
  Task<> run_all(Batch batch);

  Task<std::string> grant_lease(std::int64_t ttl_seconds);

  // False if it has ended.
  Task<bool> renew_lease(std::string lease);

  // Never returns. `take` gets all the changes of a revision together.
  Task<> watch(std::string prefix, std::int64_t after,
               std::function<Task<>(std::vector<Entry>)> take);

  // Never returns: throws once any request has failed.
  Task<> until_failure();

 private:
  using Connection = std::unique_ptr<net::HttpStream>;

  [[nodiscard]] std::string wire_key(std::string_view key) const;
  [[nodiscard]] std::string end_of(std::string_view prefix) const;
  [[nodiscard]] Entry entry_of(const Pair& pair, bool exists) const;
  Task<Connection> send(std::string path, std::string json);
  Task<std::string> exchange(std::string path, std::string json);
  Task<> follow(std::string json, std::function<Task<>(std::vector<Entry>)> take);

  template <class T>
  Task<T> or_fail(Task<T> work);

  std::string prefix_;
  std::vector<net::Url> endpoints_;
  std::size_t current_ = 0;
  net::ClientTrust trust_;
  std::vector<Connection> idle_;
  std::string last_failure_;
  Signal failed_;
};

}  // namespace cloche::cluster
