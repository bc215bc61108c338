#include "libs/mux/link_transport.h"

#include <linux/sockios.h>
#include <sys/ioctl.h>

#include "cloche/sockets.h"
#include "cloche/stream.h"

namespace cloche::mux {

LinkTransport::LinkTransport(Saving saving) : saving_(saving) {
  serve(api::guest_transport::kConnect, &LinkTransport::connect);
  serve(api::guest_transport::kHold, &LinkTransport::hold);
}

Fd LinkTransport::dial(const std::string& address) {
  try {
    return connect_unix(address);
  } catch (const Error& error) {
    throw Error::os(error.os_error(), "reach the guest's link", Code::kSandboxLost);
  }
}

Task<> LinkTransport::connect(api::Channel channel, Fds& reply) {
  co_await until_released(channel.address);
  if (const auto link = links_.find(channel.address); link != links_.end()) {
    reply.push_back(link->second.open());
    co_return;
  }

  Fd socket = dial(channel.address);
  const auto link = links_.try_emplace(channel.address, Fd()).first;
  reply.push_back(link->second.open());
  tasks().spawn(run(link, std::move(socket)));
}

Task<> LinkTransport::hold(api::Channel channel, Fds& reply) {
  co_await until_released(channel.address);
  Fds theirs;
  Fd ours = open_channel(theirs);
  held_.insert(channel.address);
  tasks().spawn(release_when_closed(channel.address, std::move(ours)));

  const auto link = links_.find(channel.address);
  if (link != links_.end() && saving_ == Saving::kResetsIt) {
    link->second.park();
  }

  // Nothing tells of a socket's becoming empty. It nearly always is already.
  while (!is_still(channel.address)) {
    co_await sleep_for(std::chrono::microseconds(200));
  }
  reply = std::move(theirs);
}

Task<> LinkTransport::release_when_closed(std::string address, Fd hold) {
  co_await readable(hold.get());
  held_.erase(address);
  released_.notify();
}

Task<> LinkTransport::until_released(const std::string& address) {
  while (held_.contains(address)) {
    co_await released_.wait();
  }
}

bool LinkTransport::is_still(const std::string& address) const {
  const auto link = links_.find(address);
  if (link == links_.end()) {
    return true;
  }
  if (saving_ == Saving::kResetsIt) {
    return link->second.is_parked();
  }
  int unread = 0;
  return ::ioctl(link->second.link_fd(), SIOCOUTQ, &unread) < 0 || unread == 0;
}

Task<> LinkTransport::run(Links::iterator link, Fd socket) {
  const std::string& address = link->first;
  try {
    while (true) {
      Fd connection = co_await establish(address, std::move(socket));
      link->second.relink(std::move(connection));
      co_await carry(link);
      if (!link->second.is_parked()) {
        break;
      }
      co_await until_released(address);
      socket = dial(address);
    }
  } catch (const Error& error) {
    const bool is_news = error.code() != Code::kCancelled && error.code() != Code::kSandboxLost;
    log(is_news ? CLOCHE_LOG_WARNING : CLOCHE_LOG_DEBUG, "closing ", address, ": ", error.what());
  }
  links_.erase(link);
}

// Until the connection ends or is parked.
Task<> LinkTransport::carry(Links::iterator link) {
  Multiplexer& multiplexer = link->second;
  for (auto activity = Activity::kBusy; activity != Activity::kEnded && !multiplexer.is_parked();
       activity = multiplexer.step()) {
    Task<> pause = activity == Activity::kBusy ? yield() : readable(multiplexer.fd());
    co_await pause;
    if (saving_ == Saving::kKeepsIt) {
      co_await until_released(link->first);
    }
  }
}

}  // namespace cloche::mux
