// Limits on what a VMM is given, and on what comes from one that a guest has taken over.
#include "cloche/concurrency.h"
#include "cloche/sockets.h"
#include "core/host/host.h"
#include "plugins/backends/microvm/firecracker/driver.h"
#include "plugins/backends/microvm/firecracker/saved_files.h"
#include "plugins/backends/microvm/qemu/qmp.h"
#include "plugins/backends/microvm/vm_files.h"
#include "plugins/transports/vsock-unix/handshake.h"
#include "tests/unit/support.h"

namespace cloche::microvm {
namespace {

constexpr std::string_view kQemuGreeting =
    R"({"QMP": {"version": {"qemu": {"major": 7, "minor": 2, "micro": 0}}}})";

class VmmLimits : public testing::Test {
 protected:
  Task<> greet(std::string line) {
    co_await readable(listener.get());
    qemu = accept_connection(listener.get());
    co_await write_all(qemu.get(), line, "\n");
  }

  void connect_with_greeting_of(std::size_t size) {
    std::string line(kQemuGreeting);
    line.resize(size, ' ');
    qmp = Qmp(folder / "qmp");
    host.run(all_of(qmp.connect(), greet(line)));
  }

  // The last event before the answer has a name of its own. Then QEMU goes.
  Task<> answer_after(int events) {
    StreamBuffer buffer;
    const std::string_view command = co_await buffer.read(qemu.get());

    std::string lines;
    for (int left = events; left > 0; --left) {
      lines += concat(R"({"event": ")", left == 1 ? "LAST" : "OTHER", "\"}\n");
    }
    lines += concat(command.substr(0, command.find(',')), R"(, "return": {}})", "\n");
    co_await write_all(qemu.get(), lines);
    qemu.close();
  }

  void find_last_of(int events) {
    connect_with_greeting_of(kQemuGreeting.size());
    host.run(all_of(qmp.execute(R"({"execute": "stop"})"), answer_after(events)));
    host.run(qmp.next_event("LAST"));
  }

  bool shake_hands_with_answer_of(std::size_t size) {
    const auto [ours, theirs] = make_socket_pair();
    write_blocking(theirs.get(), concat("OK ", std::string(size - 4, '1'), "\n"));
    return host.run(vsock_unix::shake_hands(ours.get()));
  }

  core::Host host;
  ScratchFolder folder;
  Fd listener = listen_unix(folder / "qmp");
  Fd qemu;
  Qmp qmp{folder / "qmp"};
};

TEST_F(VmmLimits, ALineOfQemus) {
  connect_with_greeting_of(65536);
  EXPECT_EQ(qmp.version().major, 7);
  EXPECT_THAT(failure_of([this] { connect_with_greeting_of(65537); }), HasSubstr("over 65536"));
}

TEST_F(VmmLimits, QemusEvents) {
  EXPECT_NO_THROW(find_last_of(64));
  EXPECT_THAT(failure_of([this] { find_last_of(65); }), HasSubstr("stopped answering"));
}

TEST_F(VmmLimits, AnAnswerOnFirecrackersVsock) {
  EXPECT_TRUE(shake_hands_with_answer_of(32));
  EXPECT_THAT(failure_of([this] { shake_hands_with_answer_of(33); }), HasSubstr("over 32"));
}

std::uintmax_t bytes_taken_of_state(std::uintmax_t size) {
  const ScratchFolder jail;
  make_private_dirs(jail / "own");
  write_new_file(jail / "own/memory", "");
  write_new_file(jail / "own/state", "");
  std::filesystem::resize_file(jail / "own/state", size);

  firecracker::copy_saved(jail.path(), jail.path(), 0);
  return std::filesystem::file_size(jail / "state");
}

TEST_F(VmmLimits, FirecrackersState) {
  constexpr std::uintmax_t kLimit = std::uintmax_t{16} << 20;
  EXPECT_EQ(bytes_taken_of_state(kLimit), std::uintmax_t{16} << 20);
  EXPECT_THAT(failure_of([] { bytes_taken_of_state(kLimit + 1); }), HasSubstr("at most 16777216"));
}

TEST_F(VmmLimits, FirecrackersCpus) {
  EXPECT_TRUE(firecracker::can_run({.cpus = 32}));
  EXPECT_FALSE(firecracker::can_run({.cpus = 33}));
}

TEST_F(VmmLimits, LayersOfADisk) {
  const Layer layer{.file = folder / "layer"};
  write_new_file(layer.file, "");
  EXPECT_FALSE(needs_merging(std::vector(15, layer), 1));
  EXPECT_TRUE(needs_merging(std::vector(16, layer), 1));
}

}  // namespace
}  // namespace cloche::microvm
