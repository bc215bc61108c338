#include "cloche/sandbox.h"

#include "libs/tree/tar.h"

namespace cloche {
namespace {

namespace routes = api::routes;

// So that a node that has stalled does not hold up a destructor for good.
constexpr auto kLastCallTimeout = std::chrono::seconds(90);

Producer giving(std::string_view bytes) {
  return [bytes](const Sink& sink) { sink(bytes); };
}

}  // namespace

Sandbox Sandbox::create(Client client, const api::SandboxSpec& spec) {
  api::Sandbox record = client.create(spec);
  return {std::move(client), std::move(record), true};
}

Sandbox Sandbox::open(Client client, std::string_view id) {
  api::Sandbox record = client.get(id);
  return {std::move(client), std::move(record)};
}

Sandbox::Sandbox(Sandbox&& other) noexcept
    : client_(std::move(other.client_)),
      record_(std::move(other.record_)),
      is_owner_(std::exchange(other.is_owner_, false)) {}

Sandbox& Sandbox::operator=(Sandbox&& other) noexcept {
  if (this != &other) {
    give_up();
    client_ = std::move(other.client_);
    record_ = std::move(other.record_);
    is_owner_ = std::exchange(other.is_owner_, false);
  }
  return *this;
}

Sandbox::~Sandbox() {
  give_up();
}

// Whatever has cancelled the caller's work must not cancel this too.
void Sandbox::give_up() noexcept {
  try {
    if (std::exchange(is_owner_, false)) {
      client_.with_options({.timeout = kLastCallTimeout}).remove(id());
    }
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): its lease will end it.
  }
}

void Sandbox::remove() {
  client_.remove(id());
  is_owner_ = false;
}

Sandbox Sandbox::with_timeout(std::chrono::duration<double> timeout) const {
  return {client_.with_timeout(timeout), record_};
}

Sandbox Sandbox::with_stop(std::stop_token stop) const {
  return {client_.with_stop(std::move(stop)), record_};
}

// Only the reply to a create or a fork has the token.
const api::Sandbox& Sandbox::note(api::Sandbox record) {
  record.token = std::move(record_.token);
  return record_ = std::move(record);
}

api::Process Sandbox::attach(const api::Attachment& attachment, const Sink& on_output,
                             const Sink& on_error_output) {
  std::optional<api::Process> last;
  client_.follow<api::ProcessEvent>(id(), routes::kAttach, attachment, [&](const auto& event) {
    deliver_output(event.output, on_output);
    deliver_output(event.error_output, on_error_output);
    last = event.process;
  });
  if (!last) {
    throw Error(Code::kUnreachable, "the node ended the stream early");
  }
  return *last;
}

api::InputPosition Sandbox::write_input(const api::InputOrder& order, std::string_view bytes) {
  return client_.upload(id(), routes::kWriteInput, order, giving(bytes), Replay::kPossible);
}

std::string Sandbox::read_file(const api::FileRange& range) {
  return client_.download(id(), routes::kReadFile, range);
}

api::Transferred Sandbox::write_file(const api::NewFile& file, std::string_view content) {
  return client_.upload(id(), routes::kWriteFile, file, giving(content), Replay::kPossible);
}

std::vector<api::FileInfo> Sandbox::list_files(api::ListQuery query) {
  std::vector<api::FileInfo> all;
  do {
    const api::Listing page = call(routes::kListFiles, query);
    all.insert(all.end(), page.entries.begin(), page.entries.end());
    query.cursor = page.next_cursor;
  } while (query.cursor);
  return all;
}

api::TreeSize Sandbox::push_folder(const Path& from, const api::Place& to) {
  return client_.upload(
      id(), routes::kPushTree, to, [&from](const Sink& sink) { tree::pack(from, sink); },
      Replay::kPossible);
}

api::TreeSize Sandbox::pull_folder(const api::Place& from, const Path& to) {
  tree::Size size;
  client_.download(id(), routes::kPullTree, from, [&](const Source& source) {
    size = tree::unpack(source, to, tree::Trust::kSandbox);
  });
  return {.entries = size.entries, .size = size.bytes};
}

void Sandbox::watch(const api::Watch& watch,
                    const std::function<bool(const api::WatchEvent&)>& take) {
  struct Enough : std::exception {};
  try {
    client_.follow<api::WatchEvent>(id(), routes::kWatch, watch, [&take](const auto& event) {
      if (!take(event)) {
        throw Enough();
      }
    });
  } catch (const Enough&) {  // NOLINT(bugprone-empty-catch): unwinding has hung up.
  }
}

Stream Sandbox::connect_port(std::int64_t port) {
  return {client_.upgrade(id(), routes::kConnectPort, {.port = port}, Protocol::kTcp),
          client_.options()};
}

Stream Sandbox::connect_language_server(const api::LanguageServerOrder& order) {
  return {client_.upgrade(id(), routes::kConnectLanguageServer, order, Protocol::kTcp),
          client_.options()};
}

std::vector<Sandbox> Sandbox::fork(const api::ForkSpec& spec) {
  std::vector<Sandbox> children;
  for (api::Sandbox& record : client_.fork(id(), spec).sandboxes) {
    children.push_back({client_, std::move(record), true});
  }
  return children;
}

}  // namespace cloche
