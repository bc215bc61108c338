// Carries calls between plugin instances, and holds each until it has been answered exactly once.
// The functions are those of cloche_host, with the same rules.
#pragma once

#include <list>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "cloche/abi/plugin.h"
#include "core/host/event_loop.h"

namespace cloche::core {

struct Route {
  std::string name;
  std::vector<std::string> provides;
  const cloche_plugin* plugin = nullptr;
  void* instance = nullptr;
};

class Router {
 public:
  explicit Router(EventLoop& loop) : loop_(&loop) {}

  void add(Route route) { routes_.push_back(std::move(route)); }

  // Its open calls stay with it.
  void rename(std::string_view name, std::string new_name, std::vector<std::string> provides);

  // Fails the calls that the instance has left unanswered.
  void remove(std::string_view name);

  [[nodiscard]] std::vector<std::string> providers(std::string_view interface) const;

  cloche_operation call(std::string_view target, const char* interface, const char* method,
                        const cloche_message& request, cloche_reply_fn on_reply, void* context);
  void complete(cloche_operation call, cloche_status status, const cloche_message& reply);

  // False if there is no such call.
  bool cancel(cloche_operation call);

  // How often a plugin has answered a call that had ended.
  [[nodiscard]] std::int64_t stray_answers() const { return stray_answers_; }

 private:
  struct OpenCall {
    const Route* route;
    cloche_reply_fn on_reply;
    void* context;
  };

  void fail(cloche_operation call, const std::string& message);

  EventLoop* loop_;
  std::list<Route> routes_;
  std::unordered_map<cloche_operation, OpenCall> open_calls_;
  std::int64_t stray_answers_ = 0;
};

}  // namespace cloche::core
