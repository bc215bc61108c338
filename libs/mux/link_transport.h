// The common half of a guest transport that carries many streams over one link. An address is the
// path of a Unix socket. A link is made on first use, and lasts until the other end closes it or
// the guest breaks the protocol.
#pragma once

#include <map>
#include <set>

#include "cloche/api/guest_transport.h"
#include "cloche/plugin.h"
#include "libs/mux/multiplexer.h"

namespace cloche::mux {

class LinkTransport : public Plugin {
 public:
  static constexpr auto kProvides = interfaces(api::guest_transport::kInterface);

 protected:
  // What becomes of a link's connection when the VM is saved.
  enum class Saving : std::uint8_t { kKeepsIt, kResetsIt };

  explicit LinkTransport(Saving saving);

  // Throws kSandboxLost.
  static Fd dial(const std::string& address);

  // Turns what dial() gave into a connection to the guest.
  virtual Task<Fd> establish(std::string /*address*/, Fd socket) { co_return socket; }

 private:
  using Links = std::map<std::string, Multiplexer>;

  Task<> connect(api::Channel channel, Fds& reply);
  Task<> hold(api::Channel channel, Fds& reply);
  Task<> release_when_closed(std::string address, Fd hold);
  Task<> until_released(const std::string& address);
  [[nodiscard]] bool is_still(const std::string& address) const;
  Task<> run(Links::iterator link, Fd socket);
  Task<> carry(Links::iterator link);

  Saving saving_;
  Links links_;
  std::set<std::string> held_;
  Signal released_;
};

}  // namespace cloche::mux
