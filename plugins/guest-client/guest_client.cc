// The `guest-client` plugin: the one speaker of api/guest.proto on the host.
#include "cloche/api/guest.h"
#include "cloche/api/guest_transport.h"
#include "cloche/api/ports.h"
#include "cloche/api/usage.h"
#include "cloche/plugin.h"
#include "cloche/random.h"
#include "plugins/guest-client/arguments.h"
#include "plugins/guest-client/exec.h"
#include "plugins/guest-client/files.h"
#include "plugins/guest-client/operation.h"
#include "plugins/guest-client/processes.h"
#include "plugins/guest-client/trust.h"

namespace cloche::guest_client {
namespace {

constexpr std::size_t kEntropyBytes = 64;
constexpr std::size_t kMaxHostBytes = 256;

// Version 4, as the kernel's own boot id is.
std::string random_uuid() {
  const std::string hex = to_hex(random_bytes(16));
  return concat(hex.substr(0, 8), "-", hex.substr(8, 4), "-4", hex.substr(13, 3), "-8",
                hex.substr(17, 3), "-", hex.substr(20));
}

Task<wire::Welcome> expect_welcome(api::Channel channel, wire::Request request) {
  const wire::Reply reply = co_await ask(channel, request, wire::Reply::kWelcome);
  if (reply.welcome().protocol() > kGuestProtocol) {
    throw Error(Code::kUnsupported,
                concat("the guest speaks protocol ", reply.welcome().protocol(),
                       ", and this Cloche only up to ", kGuestProtocol, "; upgrade Cloche"));
  }

  static bool warned = false;
  if (reply.welcome().cannot_redirect() && !std::exchange(warned, true)) {
    log(CLOCHE_LOG_WARNING, "a sandbox's kernel has no nft_tproxy, so programs that ignore the ",
        "proxy variables have no egress; on the host, run `modprobe nft_tproxy`");
  }
  co_return reply.welcome();
}

std::int64_t now_ns() {
  return std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count();
}

wire::Request hello_request(const api::Greeting& greeting, const Trust& trust) {
  wire::Request request;
  wire::Hello& hello = *request.mutable_hello();
  hello.set_roots_tag(trust.roots_tag());

  hello.set_protocol(kGuestProtocol);
  hello.set_entropy(random_bytes(kEntropyBytes));
  hello.set_unix_time_ns(now_ns());
  hello.set_hostname(greeting.hostname);
  if (!greeting.waking) {
    hello.set_machine_id(to_hex(random_bytes(16)));
    hello.set_boot_id(random_uuid());
  }
  hello.set_vsock_key(from_hex(greeting.vsock_key.value_or("")));
  return request;
}

Task<> hello(api::Greeting greeting) {
  const Trust* trust = co_await trust_of_node();
  wire::Request first = hello_request(greeting, *trust);
  if (!greeting.for_golden) {
    first.mutable_hello()->set_certificates(trust->own());
  }

  for (const api::Drive& drive : greeting.drives) {
    wire::Drive& order = *first.mutable_hello()->add_drives();
    order.set_index(drive.index);
    order.set_target(drive.target);
    order.set_volume(drive.volume);
    order.set_writable(drive.writable);
  }

  const wire::Welcome welcome = co_await expect_welcome(greeting.channel, first);
  if (welcome.needs_roots()) {
    wire::Request second = hello_request(greeting, *trust);
    const auto& known = welcome.known_roots();
    second.mutable_hello()->set_roots(trust->roots_besides({known.begin(), known.end()}));
    co_await expect_welcome(greeting.channel, second);
  }
}

Task<> ping(api::Channel channel) {
  wire::Request request;
  request.mutable_ping();
  return discard(expect_welcome(std::move(channel), std::move(request)));
}

Task<> pause_guest(api::Pause pause) {
  wire::Request request;
  request.mutable_pause()->set_disk(pause.disk);
  return discard(ask(std::move(pause.channel), std::move(request), wire::Reply::kDone));
}

Task<> resume_guest(api::Channel channel) {
  wire::Request request;
  request.mutable_resume()->set_unix_time_ns(now_ns());
  return discard(ask(std::move(channel), std::move(request), wire::Reply::kDone));
}

Task<> pack_layer(api::Layer layer, Fds& fds) {
  const Fds sink = take_descriptors(fds, 1);
  wire::Request request;
  request.mutable_pack()->set_path(layer.path.value_or(""));
  co_await download(layer.channel, request, sink[0].get());
}

Task<> pack_root(InSandbox<api::Empty> call, Fds& fds) {
  const Fds sink = take_descriptors(fds, 1);
  wire::Request request;
  request.mutable_pack()->set_whole_root(true);

  // A daemon that is too old for this then fails, rather than pack its writable layer.
  request.mutable_pack()->set_path("/dev/null/the sandbox's guest is too old to make an image");
  co_await download(call.workplace.channel, request, sink[0].get());
}

Task<> unpack_layer(api::Layer layer, Fds& fds) {
  const Fds source = take_descriptors(fds, 1);
  wire::Request request;
  request.mutable_unpack()->set_path(layer.path.value_or(""));
  co_await upload(layer.channel, request, source[0].get());
}

Task<> relay(Operation& operation, const Fd& socket) {
  return discard(guarded(operation.receive_stream(wire::Reply::kDone, socket.get()),
                         operation.send_stream(socket.get())));
}

Task<> accept_outbound(api::Channel channel, Fds& fds) {
  Fds ends = take_descriptors(fds, 2);
  wire::Request request;
  request.mutable_accept();

  Operation operation = co_await Operation::begin(channel, request);
  const wire::Began began = co_await operation.receive_began();
  const std::string outbound =
      encode(api::Outbound{.host = began.host().substr(0, kMaxHostBytes), .port = began.port()});
  co_await deliver(ends[1].get(), outbound);
  ends[1].close();
  co_await relay(operation, ends[0]);
}

Task<api::Outbound> name_behind(api::NameQuery query) {
  wire::Request request;
  request.set_name_of(query.address);
  const wire::Reply reply = co_await ask(query.channel, request, wire::Reply::kName);
  co_return api::Outbound{.host = reply.name().substr(0, kMaxHostBytes)};
}

Task<> connect_port(InSandbox<api::Port> call, Fds& fds) {
  const Fds ends = take_descriptors(fds, 2);
  wire::Request request;
  request.mutable_connect()->set_port(call.arguments.port);

  Operation operation = co_await Operation::begin(call.workplace.channel, request);
  co_await operation.receive_began();
  co_await deliver(ends[1].get(), "!");
  co_await relay(operation, ends[0]);
}

Task<api::Usage> get_usage(InSandbox<api::Empty> call) {
  wire::Request request;
  request.mutable_get_usage();
  const wire::Reply reply = co_await ask(call.workplace.channel, request, wire::Reply::kUsage);

  const wire::Usage& usage = reply.usage();
  co_return api::Usage{.cpu_seconds = static_cast<double>(usage.cpu_ms()) / 1000,
                       .processes = usage.processes(),
                       .memory_bytes = usage.memory_bytes(),
                       .disk_bytes = usage.disk_bytes(),
                       .disk_free_bytes = usage.disk_free_bytes()};
}

class GuestClient : public Plugin {
 public:
  static constexpr auto kProvides =
      interfaces(api::guest::kInterface, api::commands::kInterface, api::files::kInterface,
                 api::ports::kInterface, api::usage::kInterface);
  static constexpr auto kNeeds = interfaces(api::guest_transport::kInterface);

  explicit GuestClient(const api::Setup& /*setup*/) {
    serve(api::guest::kHello, hello);
    serve(api::guest::kPing, ping);
    serve(api::guest::kPause, pause_guest);
    serve(api::guest::kResume, resume_guest);
    serve(api::guest::kPack, pack_layer);
    serve(api::guest::kUnpack, unpack_layer);
    serve(api::guest::kAccept, accept_outbound);
    serve(api::guest::kNameOf, name_behind);
    serve(api::ports::kConnect, connect_port);
    serve(api::usage::kGet, get_usage);

    serve(api::commands::kExec, exec);
    serve(api::commands::kStart, start_process);
    serve(api::commands::kLaunch, launch);
    serve(api::commands::kList, list_processes);
    serve(api::commands::kGet, get_process);
    serve(api::commands::kRemove, remove_process);
    serve(api::commands::kSignal, signal_process);
    serve(api::commands::kReadLog, read_log);
    serve(api::commands::kAttach, attach);
    serve(api::commands::kWriteInput, write_input);
    serve(api::commands::kOpenTerminal, open_terminal);
    serve(api::commands::kResizeTerminal, resize_terminal);
    serve(api::commands::kOpenSession, open_session);
    serve(api::commands::kExecInSession, exec_in_session);

    serve(api::files::kRead, read_file);
    serve(api::files::kWrite, write_file);
    serve(api::files::kStat, stat_file);
    serve(api::files::kList, list_files);
    serve(api::files::kMakeFolder, make_folder);
    serve(api::files::kMove, move_file);
    serve(api::files::kRemove, remove_file);
    serve(api::files::kPushTree, push_tree);
    serve(api::files::kPullTree, pull_tree);
    serve(api::files::kMeasureTree, measure_tree);
    serve(api::files::kPackRoot, pack_root);
    serve(api::files::kSearch, search_files);
    serve(api::files::kReplace, replace_in_files);
    serve(api::files::kWatch, watch_files);
  }
};

}  // namespace
}  // namespace cloche::guest_client

CLOCHE_PLUGIN(cloche::guest_client::GuestClient);
