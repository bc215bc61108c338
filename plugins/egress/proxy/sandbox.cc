#include "plugins/egress/proxy/sandbox.h"

#include <algorithm>

#include "cloche/api/guest.h"
#include "cloche/call.h"
#include "cloche/host.h"
#include "cloche/stream.h"
#include "plugins/egress/proxy/connection.h"

namespace cloche::egress {
namespace {

using namespace std::chrono_literals;

// A new sandbox's first command should have the guest to itself. Its connections wait meanwhile.
constexpr auto kFirstAcceptDelay = 50ms;

constexpr Duration kLongestRetryDelay = 5s;
constexpr auto kIdleUpstreamLife = 30s;
constexpr std::size_t kMaxIdleUpstreams = 16;
constexpr std::size_t kMaxDenials = 100;
constexpr std::size_t kMaxForms = 256;
constexpr std::size_t kMaxNoticeBytes = 4096;

class Counted {
 public:
  explicit Counted(std::int64_t& count) : count_(&count) { ++count; }
  Counted(const Counted&) = delete;
  Counted& operator=(const Counted&) = delete;
  ~Counted() { --*count_; }

 private:
  std::int64_t* count_;
};

}  // namespace

// The guest's side of a connection. It ends when the guest has delivered all.
class Sandbox::Relay {
 public:
  Task<> run(const api::Channel& channel, Fds fds) {
    co_await call(api::guest::kAccept, channel, std::move(fds));
    ended_ = true;
    changed_.notify();
  }

  Task<> end() {
    while (!ended_) {
      co_await changed_.wait();
    }
  }

 private:
  bool ended_ = false;
  Signal changed_;
};

Sandbox::Sandbox(Services& services, api::EgressOrder order)
    : services_(&services),
      channel_(std::move(order.channel)),
      given_(std::move(order.sandbox)),
      subject_(services.secrets.expand(given_)) {}

Task<> Sandbox::serve() {
  return or_undo(accept_all(), tasks_.stop());
}

Task<std::string> Sandbox::name_behind(std::string host) const {
  if (!host.starts_with("198.18.") || !net::Address::parse(host)) {
    co_return host;
  }
  const api::NameQuery query{.channel = channel_, .address = host};
  const api::Outbound found = co_await call(api::guest::kNameOf, query);
  co_return found.host.empty() ? host : net::normal_host(found.host);
}

void Sandbox::update(api::Subject subject) {
  given_ = std::move(subject);
  subject_ = services_->secrets.expand(given_);
  idle_.clear();
  ++version_;
  changed_.notify();
}

Task<> Sandbox::await_change_from(std::uint64_t version) {
  while (version_ == version) {
    co_await changed_.wait();
  }
}

void Sandbox::note_denial(api::Denial denial) {
  const auto earlier = std::ranges::find_if(denials_, [&denial](const api::Denial& one) {
    return one.host == denial.host && one.port == denial.port;
  });
  if (earlier != denials_.end()) {
    denial.count += earlier->count;
    *earlier = std::move(denial);
  } else if (denials_.size() < kMaxDenials) {
    denials_.push_back(std::move(denial));
  }
}

void Sandbox::note_forms(const std::vector<std::string>& forms) {
  for (const std::string& form : forms) {
    std::erase(forms_, form);
    forms_.push_back(form);
  }
  forms_.erase(forms_.begin(),
               forms_.end() - std::min<std::ptrdiff_t>(std::ssize(forms_), kMaxForms));
}

Upstream Sandbox::take_idle(const net::Endpoint& target, bool with_tls) {
  for (auto next = idle_.begin(); next != idle_.end();) {
    if (next->target != target || next->upstream->has_tls() != with_tls) {
      ++next;
      continue;
    }
    Upstream upstream = std::move(next->upstream);
    next = idle_.erase(next);
    if (upstream->is_quiet()) {
      return upstream;
    }
  }
  return nullptr;
}

void Sandbox::keep_idle(net::Endpoint target, Upstream upstream) {
  idle_.push_front({.target = std::move(target), .upstream = std::move(upstream)});
  if (idle_.size() > kMaxIdleUpstreams) {
    idle_.pop_back();
  }
  if (!std::exchange(closing_idle_, true)) {
    tasks_.spawn(close_idle());
  }
}

// One accept is always waiting in the guest. A workload can kill it, and the guest may be ending.
Task<> Sandbox::accept_all() {
  co_await sleep_for(kFirstAcceptDelay);
  for (Duration delay = kFirstAcceptDelay;;) {
    const auto arrival = std::make_shared<Arrival>();
    tasks_.spawn(accept_one(arrival));
    while (!arrival->settled) {
      co_await arrival->changed.wait();
    }

    if (arrival->came) {
      delay = kFirstAcceptDelay;
    } else {
      co_await sleep_for(delay);
      delay = std::min(2 * delay, kLongestRetryDelay);
    }
  }
}

Task<> Sandbox::accept_one(std::shared_ptr<Arrival> arrival) {
  try {
    Fds theirs;
    Fd socket = open_channel(theirs);
    Fd notice = open_channel(theirs);
    Relay relay;
    co_await all_of(relay.run(channel_, std::move(theirs)),
                    attend(std::move(socket), std::move(notice), relay, *arrival));
  } catch (const std::exception& error) {
    log(CLOCHE_LOG_DEBUG, "closing a connection of sandbox ", subject_.id, ": ", error.what());
  }
  arrival->settled = true;
  arrival->changed.notify();
}

// One over the limit is turned away before the next is taken, which bounds those too.
Task<> Sandbox::attend(Fd socket, Fd notice, Relay& relay, Arrival& arrival) {
  const std::string text = co_await read_tail(notice.get(), kMaxNoticeBytes);
  const auto outbound = decode<api::Outbound>(text);
  arrival.came = true;

  Connection connection(*this, std::move(socket));
  if (connections_ >= services_->config.max_connections) {
    co_await within(1s, "it is over the limit",
                    all_of(connection.turn_away(outbound), relay.end()));
    co_return;
  }

  const Counted counted(connections_);
  arrival.settled = true;
  arrival.changed.notify();
  co_await connection.serve(outbound);

  co_await within(seconds(services_->config.idle_seconds), "the client did not read the rest",
                  relay.end());
}

Task<> Sandbox::close_idle() {
  while (!idle_.empty()) {
    co_await sleep_for(kIdleUpstreamLife);
    idle_.remove_if([](const Idle& one) {
      return Clock::now() - one.upstream->last_active() >= kIdleUpstreamLife;
    });
  }
  closing_idle_ = false;
}

}  // namespace cloche::egress
