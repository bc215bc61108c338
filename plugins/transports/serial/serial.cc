// The `serial` guest transport: many streams over a VM's one virtio-serial port. An address is the
// path of the socket that the VMM joins to that port. A link is made on first use, and lasts until
// the VMM closes it or the guest breaks the protocol.
#include <linux/sockios.h>
#include <sys/ioctl.h>

#include <map>
#include <set>

#include "cloche/api/guest_transport.h"
#include "cloche/plugin.h"
#include "cloche/sockets.h"
#include "cloche/stream.h"
#include "libs/mux/multiplexer.h"

namespace cloche {
namespace {

class SerialTransport : public Plugin {
 public:
  static constexpr auto kProvides = interfaces(api::guest_transport::kInterface);

  explicit SerialTransport(const api::Setup& /*setup*/) {
    serve(api::guest_transport::kConnect, &SerialTransport::connect);
    serve(api::guest_transport::kHold, &SerialTransport::hold);
  }

 private:
  using Links = std::map<std::string, mux::Multiplexer>;

  Task<> connect(api::Channel channel, Fds& reply) {
    co_await until_released(channel.address);
    auto link = links_.find(channel.address);
    if (link == links_.end()) {
      link = links_.try_emplace(channel.address, dial(channel.address)).first;
      tasks().spawn(run(link));
    }
    reply.push_back(link->second.open());
  }

  Task<> hold(api::Channel channel, Fds& reply) {
    co_await until_released(channel.address);
    Fds theirs;
    Fd ours = open_channel(theirs);
    held_.insert(channel.address);
    tasks().spawn(release_when_closed(channel.address, std::move(ours)));

    // Nothing tells of a socket's becoming empty. It nearly always is already.
    while (has_unread_bytes(channel.address)) {
      co_await sleep_for(std::chrono::microseconds(200));
    }
    reply = std::move(theirs);
  }

  Task<> release_when_closed(std::string address, Fd hold) {
    co_await readable(hold.get());
    held_.erase(address);
    released_.notify();
  }

  Task<> until_released(const std::string& address) {
    while (held_.contains(address)) {
      co_await released_.wait();
    }
  }

  [[nodiscard]] bool has_unread_bytes(const std::string& address) const {
    const auto link = links_.find(address);
    int unread = 0;
    return link != links_.end() && ::ioctl(link->second.link_fd(), SIOCOUTQ, &unread) == 0 &&
           unread > 0;
  }

  static Fd dial(const std::string& address) {
    try {
      return connect_unix(address);
    } catch (const Error& error) {
      throw Error::os(error.os_error(), "reach the guest's serial port", Code::kSandboxLost);
    }
  }

  Task<> run(Links::iterator link) {
    mux::Multiplexer& multiplexer = link->second;
    try {
      for (auto activity = mux::Activity::kBusy; activity != mux::Activity::kEnded;
           activity = multiplexer.step()) {
        Task<> pause = activity == mux::Activity::kBusy ? yield() : readable(multiplexer.fd());
        co_await pause;
        co_await until_released(link->first);
      }
    } catch (const Error& error) {
      log(error.code() == Code::kCancelled ? CLOCHE_LOG_DEBUG : CLOCHE_LOG_WARNING, "closing ",
          link->first, ": ", error.what());
    }
    links_.erase(link);
  }

  Links links_;
  std::set<std::string> held_;
  Signal released_;
};

}  // namespace
}  // namespace cloche

CLOCHE_PLUGIN(cloche::SerialTransport);
