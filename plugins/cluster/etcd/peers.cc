#include "plugins/cluster/etcd/peers.h"

#include <algorithm>

#include "cloche/call.h"
#include "cloche/host.h"
#include "cloche/sockets.h"
#include "libs/net/dial.h"
#include "libs/net/host_name.h"

namespace cloche::cluster {
namespace {

using namespace std::chrono_literals;

// It names the frames of link.h, so nodes that differ in those fail to connect.
constexpr std::string_view kIdentity = "cloche-link-1";

constexpr auto kConnectLimit = 2s;
constexpr auto kBeatInterval = 1s;
constexpr auto kSilenceLimit = 10s;
constexpr std::size_t kMaxIdleLinks = 16;  // For each node.
constexpr std::size_t kMaxStrangers = 1024;

unsigned give_key(SSL* session, unsigned char* key, unsigned room) {
  const auto* ours =
      static_cast<const std::string*>(SSL_CTX_get_app_data(::SSL_get_SSL_CTX(session)));
  const auto size = std::min(static_cast<unsigned>(ours->size()), room);
  std::copy_n(ours->begin(), size, key);
  return size;
}

unsigned key_for_client(SSL* session, const char* /*hint*/, char* identity, unsigned identity_room,
                        unsigned char* key, unsigned room) {
  identity[kIdentity.copy(identity, identity_room - 1)] = '\0';
  return give_key(session, key, room);
}

unsigned key_for_server(SSL* session, const char* identity, unsigned char* key, unsigned room) {
  return identity == kIdentity ? give_key(session, key, room) : 0;
}

Task<> pump_all(Link& link, const Fds& fds) {
  std::vector<Task<>> pumps;
  pumps.reserve(fds.size());
  for (const Fd& fd : fds) {
    pumps.push_back(link.pump(fd.get(), pumps.size()));
  }
  return all_of(std::move(pumps));
}

// Writing is also how we notice a caller that has gone while its stream is stalled.
Task<> keep_beating(Link& link) {
  while (true) {
    co_await sleep_for(kBeatInterval);
    co_await link.send(Kind::kBeat, 0, "");
  }
}

Task<> call_core(std::string line, Fds fds, Frame& answer) {
  const std::size_t first = line.find(' ');
  const std::size_t second = line.find(' ', first + 1);
  const std::string interface = line.substr(0, first);
  const std::string method = line.substr(first + 1, second - first - 1);
  Message request{.json = line.substr(second + 1), .fds = std::move(fds)};
  try {
    Message reply = co_await call_raw("", interface.c_str(), method.c_str(), std::move(request));
    answer = {.kind = Kind::kReply, .bytes = std::move(reply.json)};
  } catch (const Error& error) {
    if (error.code() == Code::kCancelled) {
      throw;
    }
    answer = {.kind = Kind::kFailure, .bytes = failure_message(error).json};
  }
}

Task<> work_and_answer(Link& link, std::string line, Fds theirs, const Fds& ours) {
  Frame answer;
  co_await all_of(call_core(std::move(line), std::move(theirs), answer), pump_all(link, ours));
  co_await link.send(answer.kind, 0, answer.bytes);
}

// The end of a stream commits an upload. So when the link breaks, ours stay open until the call has
// been cancelled.
Task<> answer(Link& link, Frame call) {
  Fds theirs;
  Fds ours;
  while (ours.size() < std::min(call.stream, kMaxStreams)) {
    ours.push_back(open_channel(theirs));
  }
  link.begin_call();
  co_await guarded(work_and_answer(link, std::move(call.bytes), std::move(theirs), ours),
                   all_of(discard(link.deliver(ours, std::nullopt)), keep_beating(link)));
}

Task<> count_down(std::size_t& count) {
  --count;
  co_return;
}

}  // namespace

Peers::Peers(std::string key, TaskGroup& tasks)
    : key_(std::move(key)), context_(::SSL_CTX_new(::TLS_method())), tasks_(&tasks) {
  net::expect(context_ && SSL_CTX_set_min_proto_version(context_.get(), TLS1_3_VERSION) == 1 &&
                  ::SSL_CTX_set_ciphersuites(context_.get(), "TLS_AES_128_GCM_SHA256") == 1,
              "set up TLS");
  SSL_CTX_set_app_data(context_.get(), &key_);
  ::SSL_CTX_set_psk_client_callback(context_.get(), key_for_client);
  ::SSL_CTX_set_psk_server_callback(context_.get(), key_for_server);
  ::SSL_CTX_set_num_tickets(context_.get(), 0);
}

Task<> Peers::accept_from(Fd listener) {
  while (true) {
    co_await readable(listener.get());
    try {
      if (Fd socket = accept_connection(listener.get()); socket && strangers_ < kMaxStrangers) {
        tasks_->spawn(quietly(serve(std::move(socket))));
      }
      continue;
    } catch (const Error& error) {
      log(CLOCHE_LOG_WARNING, error.what());
    }
    co_await sleep_for(1s);  // Out of descriptors or memory.
  }
}

Task<> Peers::serve(Fd socket) {
  Link link(std::move(socket));
  ++strangers_;
  co_await and_then(within(kSilenceLimit, "a stranger did not finish the handshake",
                           link.start_tls(session(::SSL_set_accept_state))),
                    count_down(strangers_));

  // What comes before a call is the rest of the last one's streams.
  const Fds none;
  while (link.is_sound()) {
    Frame call = co_await link.deliver(none, std::nullopt);
    co_await answer(link, std::move(call));
  }
}

Task<api::Relay> Peers::forward(std::string address, api::Relayed call, Fds& fds) {
  if (fds.size() > kMaxStreams) {
    throw Error(Code::kInvalidArgument,
                concat("a call to another node has at most ", kMaxStreams, " streams"));
  }

  api::Relay relay{.sent = false};
  LinkPtr link;
  Frame last;
  try {
    link = co_await within(kConnectLimit, "it does not take the connection", link_to(address));
    const Fds streams = std::exchange(fds, {});
    const std::string line = concat(call.interface, " ", call.method, " ", call.message);
    relay.sent = true;
    co_await within(kSilenceLimit, "it does not take the call",
                    link->send(Kind::kCall, streams.size(), line));
    last = co_await guarded(link->deliver(streams, kSilenceLimit), pump_all(*link, streams));
  } catch (const Error& error) {
    if (error.code() == Code::kCancelled) {
      throw;
    }
    idle_.erase(address);
    relay.trouble = error.what();
    co_return relay;
  }

  if (std::vector<LinkPtr>& idle = idle_[address];
      link->is_sound() && idle.size() < kMaxIdleLinks) {
    idle.push_back(std::move(link));
  }
  if (last.kind != Kind::kReply) {
    const auto failure = decode<api::Failure>(last.bytes);
    throw Error(code_named(failure.code), failure.message);
  }
  relay.reply = std::move(last.bytes);
  co_return relay;
}

Task<Peers::LinkPtr> Peers::link_to(std::string address) {
  for (std::vector<LinkPtr>& idle = idle_[address]; !idle.empty();) {
    LinkPtr link = std::move(idle.back());
    idle.pop_back();
    if (link->is_quiet()) {
      co_return link;
    }
  }

  const net::Endpoint place = net::Endpoint::parse(address, 0);
  const std::vector<net::Address> addresses = co_await net::resolve(place.host);
  Fd socket = co_await net::dial(addresses, place.port);
  auto link = std::make_unique<Link>(std::move(socket));
  co_await link->start_tls(session(::SSL_set_connect_state));
  co_return link;
}

net::TlsSession Peers::session(void (*set_role)(SSL*)) const {
  net::TlsSession made(::SSL_new(context_.get()));
  net::expect(made != nullptr, "set up TLS");
  set_role(made.get());

  // No authority is trusted, so no certificate can stand in for the key. Only a client asks.
  if (::SSL_is_server(made.get()) == 0) {
    ::SSL_set_verify(made.get(), SSL_VERIFY_PEER, nullptr);
  }
  return made;
}

}  // namespace cloche::cluster
