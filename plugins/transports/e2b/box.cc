#include "plugins/transports/e2b/box.h"

#include <algorithm>
#include <iterator>

#include "plugins/transports/e2b/labels.h"

namespace cloche::e2b {
namespace {

constexpr std::int64_t kLargestPage = 1000;

template <class T>
Task<> keep_failure(Task<T> work, std::exception_ptr& failure) {
  try {
    co_await work;
  } catch (const Error&) {
    failure = std::current_exception();
  }
}

Task<> take_lines(int source, const LineTaker& take) {
  LineReader reader(source);
  for (auto line = co_await reader.next(); line; line = co_await reader.next()) {
    co_await take(std::move(*line));
  }
}

}  // namespace

Task<api::Sandbox> Box::require_running() const {
  api::Sandbox sandbox;
  try {
    sandbox = co_await get();
  } catch (const Error& error) {
    if (means_gone(error)) {
      throw_gone(error.what());
    }
    throw;
  }

  if (is_paused(sandbox) && !has_label(sandbox, kAutoResumeLabel)) {
    throw_gone("it is paused; connect to it to resume it");
  }
  co_return sandbox;
}

Task<> Box::explain(Task<> work) const {
  std::exception_ptr failure;
  co_await keep_failure(std::move(work), failure);
  if (!failure) {
    co_return;
  }

  if (Error::from(failure).code() != Code::kCancelled) {
    co_await require_running();
  }
  std::rethrow_exception(failure);
}

api::OperateCall Box::passive_call(const char* interface, const char* method,
                                   std::string arguments) const {
  return {.caller = address_.caller,
          .id = address_.id,
          .interface = interface,
          .method = method,
          .passive = true,
          .arguments = {std::move(arguments)}};
}

Task<Message> Box::send(const api::OperateCall& order, Fds fds) {
  constexpr auto kOperate = api::sandboxes::kOperate;
  return call_raw("", kOperate.interface, kOperate.name,
                  {.json = encode(order), .fds = std::move(fds)});
}

Task<> Box::follow_call(api::OperateCall order, LineTaker take) {
  Fds theirs;
  const Fd source = open_channel(theirs);

  std::exception_ptr failure;
  co_await all_of(keep_failure(send(order, std::move(theirs)), failure),
                  take_lines(source.get(), take));
  if (failure) {
    std::rethrow_exception(failure);
  }
}

void throw_gone(std::string_view cause) {
  throw Error(Code::kSandboxLost, concat("The sandbox was not found: ", cause));
}

bool means_gone(const Error& error) {
  return error.code() == Code::kNotFound || error.code() == Code::kSandboxExpired ||
         error.code() == Code::kSandboxLost;
}

Task<std::vector<api::Sandbox>> list_all(api::SelectCall selection) {
  std::vector<api::Sandbox> sandboxes;
  selection.limit = kLargestPage;
  for (bool more = true; more;) {
    api::SandboxPage page = co_await call(api::sandboxes::kList, selection);
    std::ranges::move(page.sandboxes, std::back_inserter(sandboxes));
    selection.cursor = std::move(page.next_cursor);
    more = selection.cursor.has_value();
  }

  std::erase_if(sandboxes, [](const api::Sandbox& sandbox) {
    return sandbox.state != api::SandboxState::kRunning && !is_paused(sandbox);
  });
  co_return sandboxes;
}

}  // namespace cloche::e2b
