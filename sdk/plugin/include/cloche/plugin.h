// Writing a plugin in C++.
//
//   class Greeter : public Plugin {
//    public:
//     using Config = greeter::Config;  // Generated from config.schema.json.
//     static constexpr auto kProvides = interfaces("greeter/1");
//
//     Greeter(const api::Setup& setup, const Config& config) { serve(kGreet, &Greeter::greet); }
//
//    private:
//     Task<Greeting> greet(Name name);
//   };
//
//   CLOCHE_PLUGIN(Greeter);
//
// A plugin without a Config has a constructor that takes only the Setup. Throwing kUnsupported from
// the constructor or from start() skips the plugin; anything else fails the node's start. Every
// member runs on the node's event loop.
#pragma once

#include <array>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "cloche/abi/plugin.h"
#include "cloche/api/plugin.h"
#include "cloche/call.h"
#include "cloche/concurrency.h"
#include "cloche/host.h"

namespace cloche {

// The value of kProvides or kNeeds.
template <class... Names>
constexpr auto interfaces(Names... names) {
  return std::array<const char*, sizeof...(names) + 1>{names..., nullptr};
}

// New settings that have been checked.
struct Change {
  std::function<void()> commit;  // It must not throw.
  bool needs_restart = false;    // For some part of them.
};

class Plugin {
 public:
  static constexpr auto kProvides = interfaces();
  static constexpr auto kNeeds = interfaces();

  Plugin() = default;
  Plugin(const Plugin&) = delete;
  Plugin& operator=(const Plugin&) = delete;
  virtual ~Plugin() = default;

  // As in api/interfaces/plugin.json. By the time of stop(), all calls and tasks have ended.
  virtual Task<> start() { co_return; }
  virtual Task<> ready() { co_return; }
  virtual Task<> stop() { co_return; }

  // Throws if `setup.config` is bad, and changes nothing itself.
  virtual Change prepare_reload(const api::Setup& /*setup*/) {
    throw Error(Code::kUnsupported, "this plugin takes no new settings while it runs");
  }

 protected:
  // Answers `method` with a member function that takes the request. If it also takes `Fds&`, it
  // finds the request's descriptors there, and what it leaves there goes back with the reply.
  // A method whose reply is Empty is answered by a Task<>.
  template <class Request, class Reply, class Self, class Result, class... Descriptors>
  void serve(Method<Request, Reply> method,
             Task<Result> (Self::*handler)(Request, Descriptors...)) {
    auto* self = static_cast<Self*>(this);
    add_handler<Reply, Result, Request, Descriptors...>(method, std::bind_front(handler, self));
  }

  template <class Request, class Reply, class Self, class Result, class... Descriptors>
  void serve(Method<Request, Reply> method,
             Task<Result> (Self::*handler)(Request, Descriptors...) const) {
    const auto* self = static_cast<const Self*>(this);
    add_handler<Reply, Result, Request, Descriptors...>(method, std::bind_front(handler, self));
  }

  // The same, with a function that needs nothing of the plugin.
  template <class Request, class Reply, class Result, class... Descriptors>
  void serve(Method<Request, Reply> method, Task<Result> (*handler)(Request, Descriptors...)) {
    add_handler<Reply, Result, Request, Descriptors...>(method, handler);
  }

  // For a handler that decodes and encodes by itself.
  void serve_raw(const char* interface, const char* method,
                 std::function<Task<Message>(Message)> handler) {
    handlers_.push_back({interface, method, std::move(handler)});
  }

  // For background work, which is stopped with the plugin.
  TaskGroup& tasks() { return tasks_; }

 private:
  friend class PluginInstance;

  struct Handler {
    std::string_view interface;
    std::string_view method;
    std::function<Task<Message>(Message)> answer;
  };

  template <class Reply, class Result, class Request, class... Descriptors>
  void add_handler(Method<Request, Reply> method, auto handler) {
    handlers_.push_back({method.interface, method.name, [handler](Message request) {
                           return answer<Reply, Result, Request, Descriptors...>(
                               handler, std::move(request));
                         }});
  }

  template <class Reply, class Result, class Request, class... Descriptors>
  static Task<Message> answer(auto handler, Message message) {
    static_assert(
        std::is_same_v<Reply, std::conditional_t<std::is_void_v<Result>, api::Empty, Result>>);

    // NOLINTNEXTLINE(misc-const-correctness): awaiting it changes it.
    Task<Result> work = handler(call_detail::decode_message<Request>(message),
                                static_cast<Descriptors>(message.fds)...);
    if constexpr (std::is_void_v<Result>) {
      co_await work;
      message.json = "{}";
    } else {
      const Reply reply = co_await work;
      message.json = encode(reply);
    }

    if constexpr (sizeof...(Descriptors) == 0) {
      message.fds.clear();
    }
    co_return message;
  }

  std::vector<Handler> handlers_;
  TaskGroup tasks_;
};

// The object behind the ABI's `instance` pointer. It turns C calls into tasks.
class PluginInstance {
 public:
  using Factory = std::function<std::unique_ptr<Plugin>(const api::Setup&)>;

  explicit PluginInstance(Factory factory) : factory_(std::move(factory)) {}

  static void call(void* instance, cloche_operation call, const char* interface, const char* method,
                   const cloche_message* request) noexcept;
  static void cancel(void* instance, cloche_operation call) noexcept;
  static void destroy(void* instance) noexcept;

 private:
  Task<Message> dispatch(std::string_view interface, std::string_view method, Message request);
  Task<Message> live(std::string method, Message request);
  Task<> shut_down();
  Task<> respond(cloche_operation call, Task<Message> work);

  Factory factory_;
  std::unique_ptr<Plugin> plugin_;
  Change prepared_;
  bool stopping_ = false;
  TaskGroup lifecycle_;
  TaskGroup calls_;
  std::map<cloche_operation, std::pair<TaskGroup*, TaskGroup::Id>> open_calls_;
};

namespace plugin_detail {

template <class T>
concept Configurable = requires { typename T::Config; };

template <class T>
std::unique_ptr<Plugin> construct(const api::Setup& setup) {
  if constexpr (Configurable<T>) {
    return std::make_unique<T>(setup, decode<typename T::Config>(setup.config.text));
  } else {
    return std::make_unique<T>(setup);
  }
}

template <class T>
constexpr const char* schema() {
  if constexpr (Configurable<T>) {
    return schema_of(static_cast<const T::Config*>(nullptr));
  } else {
    return nullptr;
  }
}

template <class T>
void* create(const cloche_host* host) {
  attach_host(host, cloche_plugin_entry.name);
  return new (std::nothrow) PluginInstance(construct<T>);
}

template <class T>
constexpr cloche_plugin describe(const char* name, const char* version) noexcept {
  return {
      .size = sizeof(cloche_plugin),
      .abi_version = CLOCHE_ABI_VERSION,
      .name = name,
      .version = version,
      .provides = T::kProvides.data(),
      .needs = T::kNeeds.data(),
      .config_schema = schema<T>(),
      .create = create<T>,
      .call = PluginInstance::call,
      .cancel = PluginInstance::cancel,
      .destroy = PluginInstance::destroy,
  };
}

}  // namespace plugin_detail

}  // namespace cloche

// Defines the shared object's entry point. cloche_add_plugin() supplies the name and version.
#define CLOCHE_PLUGIN(Class)                                     \
  extern "C" constinit const cloche_plugin cloche_plugin_entry = \
      ::cloche::plugin_detail::describe<Class>(CLOCHE_PLUGIN_NAME, CLOCHE_PLUGIN_VERSION)
