// cloche-container: the keeper of one container, as in libs/jail/protocol.h. Stdin holds its
// KeeperOrder, stdout is the lifeline's listening socket, and descriptor 3 that of the link.
//
// It is the container's one client. So the container outlives a node, but not its keeper: the guest
// exits when its stdin ends, and the engine then removes it.
#include <unistd.h>

#include <algorithm>
#include <csignal>

#include "cloche/error.h"
#include "cloche/files.h"
#include "cloche/signals.h"
#include "libs/jail/keeper/holds.h"
#include "libs/jail/keeper/lifeline.h"
#include "plugins/backends/container/keeper/relay.h"

namespace cloche::container {
namespace {

constexpr int kLinkListener = 3;

std::string watch(Relay& relay, jail::Lifeline& lifeline, const Fd& signals) {
  while (true) {
    std::array<pollfd, 5> events{{lifeline.interest(), {.fd = signals.get(), .events = POLLIN}}};
    const std::span streams = std::span(events).last<3>();
    std::ranges::copy(relay.interests(), streams.begin());
    ::poll(events.data(), events.size(), -1);

    if (!relay.step(streams)) {
      return "has ended, or its engine has";
    }
    if (events[1].revents != 0) {
      return concat("was ended by signal ", take_signal(signals.get()), " to its keeper");
    }
    if (events[0].revents != 0 && !lifeline.holds()) {
      return "was stopped";
    }
  }
}

// It is attached before it starts, so that none of its output is missed.
std::string run_container(const KeeperOrder& order, jail::Lifeline& lifeline) {
  const Fds locks = jail::hold_cache_entries(order.holds);
  const Fd signals = watch_signals({SIGHUP, SIGINT, SIGTERM});
  Fd listener(kLinkListener);

  call_engine(order, "POST", "/containers/create?name=" + order.name, order.container.text);
  Relay relay(attach(order), std::move(listener));
  call_engine(order, "POST", concat("/containers/", order.name, "/start"));

  const std::string ending = watch(relay, lifeline, signals);
  const std::string_view errors = trim(relay.last_errors());
  return concat("the container ", ending, errors.empty() ? "" : "; its last output: ", errors);
}

// Any of these fails if the engine has got there first. Podman would wait out a grace before it
// removed a container that runs, and Docker refuses while it removes one by itself.
void remove_container(const KeeperOrder& order) {
  const std::string path = "/containers/" + order.name;
  for (const auto& [verb, rest] : {std::pair("POST", "/kill"), std::pair("DELETE", "?force=1&v=1"),
                                   std::pair("POST", "/wait?condition=removed")}) {
    try {
      call_engine(order, verb, path + rest);
      if (verb == std::string_view("DELETE")) {
        return;
      }
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch)
    }
  }
}

void keep() {
  check(::chdir("/"), "leave the node's folder");
  std::signal(SIGPIPE, SIG_IGN);
  const auto order = decode<KeeperOrder>(read_to_end(STDIN_FILENO));

  jail::Lifeline lifeline{Fd(STDOUT_FILENO)};
  std::string cause;
  try {
    cause = run_container(order, lifeline);
  } catch (const std::exception& error) {
    cause = error.what();
  }
  remove_container(order);
  remove_tree(order.folder);
  lifeline.report(cause);
}

}  // namespace
}  // namespace cloche::container

int main() {
  try {
    cloche::container::keep();
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
