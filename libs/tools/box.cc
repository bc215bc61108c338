#include "cloche/tools/box.h"

#include <algorithm>

#include "cloche/caller.h"
#include "cloche/concurrency.h"
#include "cloche/stream.h"
#include "cloche/tools/output.h"

namespace cloche::tools {
namespace {

// Closing `sink` is what commits an upload, so a stopped task leaves that to its owner.
Task<> feed(Fd& sink, std::string_view bytes) {
  co_await write_all(sink.get(), bytes);
  sink.close();
}

Task<> read_up_to(int source, std::size_t limit, std::string& content) {
  StreamBuffer buffer;
  for (auto piece = co_await buffer.read(source); !piece.empty();
       piece = co_await buffer.read(source)) {
    if (content.append(piece).size() > limit) {
      throw Error(Code::kInternal, "the guest sent more of a file than was asked for");
    }
  }
}

}  // namespace

Task<Box> Box::create(api::ToolSandboxOrder order) {
  api::Sandbox sandbox = co_await call(api::toolbox::kCreateSandbox, order);
  co_return Box(std::move(order.context.caller), std::move(sandbox.id));
}

Task<Box> Box::named(api::ToolContext context, std::string id) {
  Box box(context.caller, std::move(id));
  try {
    api::Sandbox sandbox = co_await box.get();
    if (context.session && is_owner(context.caller) &&
        sandbox.labels[kSessionLabel] != *context.session) {
      throw Error(Code::kNotFound, "this server did not make the sandbox " + quote(box.id()));
    }
  } catch (const Error& error) {
    if (error.code() != Code::kNotFound && error.code() != Code::kSandboxExpired) {
      throw;
    }
    throw Error(error.code(), concat(error.what(), "; get a new one from create_sandbox, or from ",
                                     "run_python_cell without a sandbox_id"));
  }
  co_return box;
}

Task<api::CommandResult> Box::exec(api::Command command, Output& output) const {
  const std::string input = std::exchange(command.input, std::nullopt).value_or("");
  Fds theirs;
  Fd sink = open_channel(theirs);
  const Fd out = open_channel(theirs);
  const Fd errors = open_channel(theirs);

  api::CommandResult result;
  co_await all_of(keep(operate(api::commands::kExec, command, std::move(theirs)), result),
                  feed(sink, input), output.read_from(out.get(), errors.get()));
  output.fill(result);
  co_return result;
}

Task<std::string> Box::read_file(std::string path, std::int64_t offset, std::int64_t length) const {
  const api::FileRange range{.path = std::move(path), .offset = offset, .length = length};
  Fds theirs;
  const Fd source = open_channel(theirs);

  std::string content;
  co_await all_of(cloche::discard(operate(api::files::kRead, range, std::move(theirs))),
                  read_up_to(source.get(), length, content));
  co_return content;
}

Task<> Box::write_file(api::NewFile file, std::string content) const {
  Fds theirs;
  Fd sink = open_channel(theirs);
  co_await guarded(operate(api::files::kWrite, file, std::move(theirs)), feed(sink, content));
}

Task<> Box::push_tree(api::Place place, std::string archive) const {
  Fds theirs;
  Fd sink = open_channel(theirs);
  co_await guarded(operate(api::files::kPushTree, place, std::move(theirs)), feed(sink, archive));
}

Task<api::Sandbox> Box::get() const {
  return call(api::sandboxes::kGet, name_);
}

Task<std::vector<api::Denial>> Box::denials() const {
  api::EgressStatus status = co_await call(api::sandboxes::kGetEgress, name_);
  co_return std::move(status.denied);
}

Task<> Box::lease(double ttl_seconds) const {
  return cloche::discard(
      call(api::sandboxes::kLease,
           {.caller = name_.caller, .id = name_.id, .lease = {.ttl_seconds = ttl_seconds}}));
}

Task<> Box::keep_alive() const {
  const double ttl_seconds = co_await short_lease_seconds();
  while (true) {
    co_await quietly(lease(ttl_seconds));
    co_await sleep_for(seconds(ttl_seconds / 4));
  }
}

Task<> Box::remove() const {
  return cloche::discard(call(api::sandboxes::kRemove, name_));
}

Task<> Box::discard() const {
  return shielded(quietly(remove()));
}

Task<Message> Box::operate_raw(const char* interface, const char* method, std::string arguments,
                               Fds fds) const {
  constexpr auto kOperate = api::sandboxes::kOperate;
  const api::OperateCall message{.caller = name_.caller,
                                 .id = name_.id,
                                 .interface = interface,
                                 .method = method,
                                 .arguments = {std::move(arguments)}};
  return call_raw("", kOperate.interface, kOperate.name,
                  {.json = encode(message), .fds = std::move(fds)});
}

Task<double> short_lease_seconds() {
  constexpr double kSeconds = 60;
  const api::Lease longest = co_await call(api::sandboxes::kLongestLease, kNothing);
  co_return longest.ttl_seconds == 0 ? kSeconds : std::min(kSeconds, longest.ttl_seconds);
}

Task<api::Shape> shape_of(api::Caller caller, api::SandboxSpec spec) {
  return call(api::sandboxes::kResolve, {.caller = std::move(caller), .spec = std::move(spec)});
}

Task<Placement> Placement::of(api::Caller caller, api::SandboxSpec spec) {
  Placement placement;
  placement.shape = co_await shape_of(std::move(caller), std::move(spec));
  placement.backend = co_await call(placement.shape.backend, api::backend::kDescribe, kNothing);
  co_return placement;
}

}  // namespace cloche::tools
