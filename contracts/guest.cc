// guest/1 and guest-transport/1, against a real guest.
#include "cloche/api/guest.h"

#include <fcntl.h>

#include "cloche/api/guest_transport.h"
#include "cloche/api/pool.h"
#include "cloche/stream.h"
#include "contracts/suites.h"

namespace cloche::contracts {
namespace {

constexpr auto kGuestGlance = std::chrono::milliseconds(100);

Task<> reaches_a_guest(Trial& trial) {
  const api::Machine machine = co_await trial.machine();
  co_await trial.ask(api::guest::kPing, machine.channel);

  const api::NameQuery query{.channel = machine.channel, .address = "192.0.2.1"};
  const api::Outbound unknown = co_await trial.ask(api::guest::kNameOf, query);
  expect_text("the name of an address that the guest did not make up", unknown.host, "");
}

Task<> moves_a_file_system(Trial& trial) {
  const api::Machine machine = co_await trial.machine();
  co_await trial.shell("mkdir /tmp/from /tmp/to && echo moved >/tmp/from/note");

  const api::Layer from{.channel = machine.channel, .path = "/tmp/from"};
  const api::Layer to{.channel = machine.channel, .path = "/tmp/to"};
  Fds packing;
  Fds unpacking;
  unpacking.push_back(open_channel(packing));
  co_await all_of(discard(trial.ask(api::guest::kPack, from, std::move(packing))),
                  discard(trial.ask(api::guest::kUnpack, to, std::move(unpacking))));
  expect_text("the file", co_await trial.shell("cat /tmp/to/note"), "moved\n");
}

Task<> waits_for_a_connection(Trial& trial) {
  const api::Machine machine = co_await trial.machine();
  Fds theirs;
  const Fd stream = open_channel(theirs);
  const Fd destination = open_channel(theirs);
  const bool has_come = co_await ends_within(
      kGuestGlance, discard(trial.ask(api::guest::kAccept, machine.channel, std::move(theirs))));
  expect(!has_come, "`accept` replied, though the workload had not connected");
}

// A transport is chosen by a backend, so this tries each.
Task<api::Machine> machine_behind(Trial& trial) {
  const std::vector<std::string> backends = co_await providers_of(api::backend::kInterface);
  for (const std::string& backend : backends) {
    try {
      const api::MachineOrder order = co_await Trial::order_for(backend);
      const api::Machine machine = co_await make_machine(order);
      if (machine.channel.transport == trial.subject()) {
        co_return machine;
      }
      co_await tell(machine, api::backend::kDestroy);
    } catch (const Error& error) {
      expect(error.code() == Code::kUnsupported, "the ", backend,
             " backend failed: ", error.what());
    }
  }
  throw Inapplicable("no backend of this node uses it");
}

Task<> carries_streams(Trial& trial) {
  const api::Machine machine = co_await machine_behind(trial);
  const Message request{.json = encode(machine.channel)};
  const auto connect = [&] {
    return trial.ask_raw(api::guest_transport::kInterface, api::guest_transport::kConnect.name,
                         {.json = request.json});
  };

  const Message idle = co_await connect();
  expect(idle.fds.size() == 1 && (::fcntl(idle.fds[0].get(), F_GETFL) & O_NONBLOCK) != 0,
         "`connect` should give one descriptor that does not block");

  const std::string zeros = co_await run_in(machine, "head -c 500000 /dev/zero");
  expect(zeros == std::string(500000, '\0'), "a long reply was damaged beside an idle stream");

  co_await tell(machine, api::backend::kDestroy);
  co_await read_tail(idle.fds[0].get(), 0);
  co_await expect_failure(Code::kSandboxLost, "`connect` to a machine that has ended", connect());
}

constexpr auto kGuestChecks = std::to_array<Check>({
    {"reaches a guest", reaches_a_guest},
    {"packs a folder, and unpacks it", moves_a_file_system},
    {"waits for a workload's connection until it is cancelled", waits_for_a_connection},
});

constexpr auto kTransportChecks = std::to_array<Check>({
    {"carries streams side by side, and ends them with the machine", carries_streams},
});

}  // namespace

constinit const Suite kGuestSuite{api::guest::kInterface, kPatientSeconds, kGuestChecks};
constinit const Suite kGuestTransportSuite{api::guest_transport::kInterface, kPatientSeconds,
                                           kTransportChecks};

}  // namespace cloche::contracts
