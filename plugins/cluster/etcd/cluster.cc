// The `cluster-etcd` plugin: a ledger in etcd, and calls between nodes that do not need it.

#include "cloche/environment.h"
#include "cloche/plugin.h"
#include "cloche/random.h"
#include "libs/crypto/crypto.h"
#include "libs/http/tcp.h"
#include "plugins/cluster/etcd/peers.h"
#include "plugins/cluster/etcd/titles.h"

namespace cloche::cluster {
namespace {

constexpr std::size_t kLeastSecretBytes = 32;
constexpr std::size_t kMaxNameBytes = 64;

template <class... Words>
void require(bool holds, const Words&... complaint) {
  if (!holds) {
    throw Error(Code::kInvalidArgument, concat(complaint...));
  }
}

Config checked(Config config) {
  if (config == Config()) {
    throw Error(Code::kUnsupported,
                "plugins.cluster-etcd.endpoints is not set, so the node is alone");
  }
  require(!config.endpoints.empty(), "it needs \"endpoints\", the URLs of etcd");
  require(config.listen.has_value(), "it needs \"listen\", a HOST:PORT for the other nodes' calls");
  require(config.secret_env.has_value() != config.secret_file.has_value(),
          "it needs one of secret_env and secret_file, for the secret that all nodes share");

  const std::string host = parse_host_port(config.advertise.value_or(*config.listen)).host;
  require(host != "0.0.0.0" && host != "::", "other nodes cannot dial ", host,
          "; set \"advertise\" to this one's own HOST:PORT");

  const std::string name = config.name.value_or("a");
  require(
      !name.empty() && name.size() <= kMaxNameBytes &&
          name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789._-") == std::string::npos,
      "its name must be up to ", kMaxNameBytes, " lower-case letters, digits, dots, _ and -");
  return config;
}

std::string read_secret(const Config& config, const Path& config_dir) {
  const std::string text = config.secret_file
                               ? read_file(config_dir / *config.secret_file)
                               : variable(config.secret_env.value().c_str()).value_or("");
  const std::string_view secret = trim(without_byte_order_mark(text));
  require(secret.size() >= kLeastSecretBytes, config.secret_file ? "the file " : "the variable ",
          quote(config.secret_file.value_or(config.secret_env.value_or(""))),
          " must hold a secret of at least ", kLeastSecretBytes,
          " characters, such as `openssl rand -hex 32` prints");
  require(secret.find('\0') == std::string_view::npos,
          "its secret has NUL bytes, as UTF-16 does; save it as UTF-8");
  return std::string(secret);
}

std::string kept_instance(const Path& data_dir) {
  const Path file = data_dir / "instance-v1";
  if (!std::filesystem::exists(file)) {
    make_private_dirs(data_dir);
    replace_file(file, random_name());
  }
  return std::string(trim(read_file(file)));
}

class ClusterEtcd : public Plugin {
 public:
  using Config = cluster::Config;
  static constexpr auto kProvides = interfaces(api::cluster::kInterface);

  ClusterEtcd(const api::Setup& setup, Config config)
      : setup_(setup), config_(checked(std::move(config))), etcd_(config_, setup.config_dir) {
    serve(api::cluster::kJoin, &ClusterEtcd::join);
    serve(api::cluster::kForward, &ClusterEtcd::forward);
    serve(api::cluster::kNote, &ClusterEtcd::note);
    serve(api::cluster::kRelease, &ClusterEtcd::release);
    serve(api::cluster::kHold, &ClusterEtcd::hold);
    serve(api::cluster::kTake, &ClusterEtcd::take);
    serve(api::cluster::kLocate, &ClusterEtcd::locate);
    serve(api::cluster::kArchives, &ClusterEtcd::archives);
    serve(api::cluster::kWrite, &ClusterEtcd::write);
    serve(api::cluster::kCatchUp, &ClusterEtcd::catch_up);
  }

  Task<> ready() override {
    is_ready_ = true;
    if (seat_) {
      co_await take_part();
    }
  }

 private:
  // What a node has once it has joined.
  struct Seat {
    Seat(Etcd& etcd, const Config& config, const Member& self, std::string key, TaskGroup& tasks)
        : membership(etcd, config, self),
          titles(etcd, membership, self),
          peers(std::move(key), tasks) {}

    Membership membership;
    Titles titles;
    Peers peers;
  };

  Task<api::Seat> join(api::Empty /*nothing*/) {
    require(!seat_, "the node has joined already");
    const Hmac secret(read_secret(config_, setup_.config_dir));
    listener_ = http::listen_tcp(parse_host_port(config_.listen.value()));

    Member self{.instance = kept_instance(setup_.data_dir),
                .address = config_.advertise.value_or(
                    http::to_string(http::local_address(listener_.get()))),
                .fingerprint = secret.of("fingerprint")};
    self.status.name = config_.name.value_or(self.instance);
    seat_.emplace(etcd_, config_, self, from_hex(secret.of("link")), tasks());
    if (is_ready_) {
      co_await take_part();
    }
    co_return api::Seat{.node = self.status.name, .token_key = secret.of("tokens")};
  }

  // The node starts even if etcd is down, since its sandboxes need it.
  Task<> take_part() {
    tasks().spawn(seat().peers.accept_from(std::move(listener_)));
    tasks().spawn(seat().membership.run([this] { return seat().titles.keep_writing(); }));
    return seat().membership.until_tried();
  }

  Task<api::Relay> forward(api::Relayed call, Fds& fds) {
    const std::optional<std::string> address = seat().membership.address_of(call.node);
    if (!address) {
      co_return api::Relay{.trouble = "its address is not known", .sent = false};
    }

    // A link to a host that has vanished looks sound, and would leave the call's fate unknown.
    if (!seat().membership.has_member(call.node)) {
      seat().peers.hang_up(*address);
    }
    co_return co_await seat().peers.forward(*address, std::move(call), fds);
  }

  Task<> note(api::Title title) {
    seat().titles.note(title);
    co_return;
  }

  Task<> release(api::Title title) { return seat().titles.release(std::move(title)); }
  Task<api::Tenure> hold(api::Title title) { return seat().titles.hold(std::move(title)); }
  Task<api::Tenure> take(api::Title title) { return seat().titles.take(std::move(title)); }
  Task<api::Title> locate(api::Title title) { return seat().titles.locate(std::move(title)); }
  Task<api::Titles> archives(api::Empty /*nothing*/) { return seat().titles.archives(); }
  Task<> catch_up(api::Empty /*nothing*/) { return seat().membership.catch_up(); }

  Task<api::Document> write(api::Document document) {
    return seat().membership.write(std::move(document));
  }

  Seat& seat() {
    if (!seat_) {
      throw Error(Code::kConflict, "the node has not joined the cluster");
    }
    return *seat_;
  }

  api::Setup setup_;
  Config config_;
  Etcd etcd_;
  Fd listener_;
  std::optional<Seat> seat_;
  bool is_ready_ = false;
};

}  // namespace
}  // namespace cloche::cluster

CLOCHE_PLUGIN(cloche::cluster::ClusterEtcd);
