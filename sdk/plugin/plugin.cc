#include "cloche/plugin.h"

namespace cloche {
namespace {

Task<Message> refuse(Code code, std::string message) {
  throw Error(code, message);
  co_return Message();
}

}  // namespace

void PluginInstance::call(void* instance, cloche_operation call, const char* interface,
                          const char* method, const cloche_message* request) noexcept {
  auto& self = *static_cast<PluginInstance*>(instance);

  // "stop" waits for the other calls, so it cannot be one of them.
  const bool lifecycle = std::string_view(interface) == api::plugin::kInterface;
  TaskGroup& group = lifecycle ? self.lifecycle_ : self.calls_;
  Message message = Message::take(*request);
  Task<Message> work = lifecycle ? self.live(method, std::move(message))
                                 : self.dispatch(interface, method, std::move(message));

  self.open_calls_[call].first = &group;
  const TaskGroup::Id task = group.spawn(self.respond(call, std::move(work)));
  if (const auto open = self.open_calls_.find(call); open != self.open_calls_.end()) {
    open->second.second = task;
  }
}

void PluginInstance::cancel(void* instance, cloche_operation call) noexcept {
  auto& self = *static_cast<PluginInstance*>(instance);
  if (const auto open = self.open_calls_.find(call); open != self.open_calls_.end()) {
    const auto [group, task] = open->second;
    group->cancel(task);
  }
}

void PluginInstance::destroy(void* instance) noexcept {
  delete static_cast<PluginInstance*>(instance);
}

Task<Message> PluginInstance::dispatch(std::string_view interface, std::string_view method,
                                       Message request) {
  if (stopping_) {
    return refuse(Code::kCancelled, "the plugin is stopping");
  }
  if (plugin_) {
    for (const Plugin::Handler& handler : plugin_->handlers_) {
      if (handler.method == method && handler.interface == interface) {
        return handler.answer(std::move(request));
      }
    }
  }
  return refuse(Code::kUnsupported,
                concat("this plugin has no method ", quote(method), " in ", interface));
}

Task<Message> PluginInstance::live(std::string method, Message request) {
  Message reply{.json = "{}"};
  if (method == api::plugin::kStart.name) {
    plugin_ = factory_(decode<api::Setup>(request.json));
    co_await or_undo(plugin_->start(), shut_down());
  } else if (method == api::plugin::kReady.name) {
    co_await plugin_->ready();
  } else if (method == api::plugin::kPrepare.name) {
    prepared_ = plugin_->prepare_reload(decode<api::Setup>(request.json));
    reply.json = encode(api::Preparation{.needs_restart = prepared_.needs_restart});
  } else if (method == api::plugin::kCommit.name && prepared_.commit) {
    std::exchange(prepared_.commit, nullptr)();
  } else if (method == api::plugin::kStop.name) {
    co_await shut_down();
  } else {
    co_await refuse(Code::kUnsupported,
                    concat("this plugin has no lifecycle method ", quote(method)));
  }

  co_return reply;
}

Task<> PluginInstance::shut_down() {
  stopping_ = true;
  co_await all_of(calls_.stop(), plugin_->tasks_.stop());
  co_await plugin_->stop();
}

Task<> PluginInstance::respond(cloche_operation call, Task<Message> work) {
  const std::stop_token stop = co_await ThisStopToken();
  work.start(stop);
  co_await work.finished();
  open_calls_.erase(call);

  const cloche_status status = work.error() ? CLOCHE_FAILED : CLOCHE_OK;
  Message reply = work.error() ? failure_message(Error::from(work.error())) : work.result();
  reply.hand_to([&](const cloche_message* message) { host().complete(call, status, message); });
}

}  // namespace cloche
