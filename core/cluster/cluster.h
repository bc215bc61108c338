// The other nodes, as this one knows them, and the ways to call them. On a node that is alone there
// are none, and all of it is harmless.
//
// Calls between nodes do not need the ledger. While that is out of reach, the members are taken to
// be those that it last had.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "cloche/api/member.h"
#include "cloche/call.h"
#include "cloche/concurrency.h"
#include "core/tenants/tenants.h"

namespace cloche::core {

// For a call that another node answers from memory.
inline constexpr auto kPromptAnswer = std::chrono::seconds(2);

// A call, encoded for another node.
struct Errand {
  template <class Call, class Reply>
  Errand(Method<Call, Reply> of, Call call) : interface(of.interface), method(of.name) {
    if constexpr (requires { call.caller; }) {
      call.caller.hops = call.caller.hops.value_or(0) + 1;
    } else if constexpr (requires { call.hops; }) {
      call.hops = call.hops.value_or(0) + 1;
    }
    message = encode(call);
  }

  const char* interface;
  const char* method;
  std::string message;
};

// What all the other nodes have said. One that has answered `not_found` is in neither.
struct Poll {
  // For a reply's field of that name.
  [[nodiscard]] std::optional<std::string> incomplete() const;

  std::map<std::string, std::string> replies;
  std::vector<std::string> silent;
};

class Cluster {
 public:
  explicit Cluster(Tenants& tenants) : tenants_(&tenants) {}

  // Returns the key of the cluster's tokens, or nothing if the node is alone.
  Task<std::optional<std::string>> join();

  [[nodiscard]] bool is_joined() const { return name_.has_value(); }
  [[nodiscard]] const std::optional<std::string>& name() const { return name_; }

  // Nothing while it is out of reach.
  [[nodiscard]] const std::optional<std::string>& ledger() const { return ledger_; }

  [[nodiscard]] const std::map<std::string, api::NodeStatus>& peers() const { return peers_; }

  // Whether it has lately failed to answer.
  [[nodiscard]] bool is_suspect(const std::string& node) const;

  // Those that have left in the last minutes, and may only be cut off from the ledger.
  [[nodiscard]] std::vector<std::string> lately_departed() const;

  // Whether it has ever known who the members are.
  [[nodiscard]] bool has_met() const { return has_met_; }

  void observe(const api::News& news);

  // Takes a member's report, unless it is older than the last.
  void hear(api::NodeStatus report);

  // What we have sent a node, and is not in its report yet.
  void expect_sandbox(const std::string& node, std::int64_t memory_mb);
  [[nodiscard]] api::Holdings expected_on(const std::string& node) const;

  // The descriptors are left where they are if nothing was sent.
  Task<api::Relay> forward(std::string node, Errand errand, Fds& fds);
  Task<api::Relay> forward(std::string node, Errand errand);

  // The same, which throws if there is no reply.
  Task<std::string> ask(std::string node, Errand errand);

  Task<Poll> poll(Errand errand, Duration limit = kPromptAnswer);
  Task<> poll_one(std::string node, Errand errand, Duration limit, Poll& poll);

  // Exchanges reports with all that answer promptly.
  Task<> confer();
  void count_conference() { ++conferences_; }
  [[nodiscard]] std::int64_t conferences() const { return conferences_; }

  // Learns of the documents that have been written, if the ledger is in reach.
  [[nodiscard]] Task<> catch_up() const;

 private:
  struct Expectation {
    api::Holdings more;
    Clock::time_point until;
  };

  Tenants* tenants_;
  std::optional<std::string> name_;
  std::optional<std::string> ledger_;
  std::map<std::string, api::NodeStatus> peers_;
  std::map<std::string, Clock::time_point> last_failures_;
  std::map<std::string, Clock::time_point> departures_;
  bool has_met_ = false;
  std::map<std::string, Expectation> expectations_;
  std::int64_t conferences_ = 0;
};

// For a node that has not replied: kNoCapacity if nothing was sent, since that can be tried again.
Error silence_of(const std::string& node, const api::Relay& relay);

// Whether a pool on any node would serve the shape.
bool is_pool_for(const api::PoolStatus& pool, const api::Shape& shape);

}  // namespace cloche::core
