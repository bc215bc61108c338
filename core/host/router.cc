#include "core/host/router.h"

#include <algorithm>

#include "cloche/api/plugin.h"
#include "cloche/call.h"
#include "cloche/host.h"

namespace cloche::core {
namespace {

bool provides(const Route& route, std::string_view interface) {
  return std::ranges::find(route.provides, interface) != route.provides.end();
}

}  // namespace

void Router::rename(std::string_view name, std::string new_name,
                    std::vector<std::string> provides) {
  if (const auto route = std::ranges::find(routes_, name, &Route::name); route != routes_.end()) {
    route->name = std::move(new_name);
    route->provides = std::move(provides);
  }
}

void Router::remove(std::string_view name) {
  std::vector<cloche_operation> unanswered;
  for (const auto& [call, open] : open_calls_) {
    if (open.route->name == name) {
      unanswered.push_back(call);
    }
  }

  const std::string message = concat("the plugin ", quote(name), " has stopped");
  routes_.remove_if([name](const Route& route) { return route.name == name; });
  for (const cloche_operation call : unanswered) {
    fail(call, message);
  }
}

std::vector<std::string> Router::providers(std::string_view interface) const {
  std::vector<std::string> names;
  for (const Route& route : routes_) {
    if (provides(route, interface)) {
      names.push_back(route.name);
    }
  }
  return names;
}

cloche_operation Router::call(std::string_view target, const char* interface, const char* method,
                              const cloche_message& request, cloche_reply_fn on_reply,
                              void* context) {
  const std::string_view wanted = interface;
  const auto route = std::ranges::find_if(routes_, [&](const Route& candidate) {
    if (target.empty()) {
      return provides(candidate, wanted);
    }
    return candidate.name == target &&
           (provides(candidate, wanted) || wanted == api::plugin::kInterface);
  });

  const cloche_operation call = loop_->next_operation();
  const bool found = route != routes_.end();
  open_calls_[call] = {
      .route = found ? &*route : nullptr, .on_reply = on_reply, .context = context};

  if (found) {
    route->plugin->call(route->instance, call, interface, method, &request);
  } else {
    Message::take(request);  // Closes its descriptors.
    fail(call,
         concat("no running plugin ", target.empty() ? "" : concat("named ", quote(target), " "),
                "provides ", interface, "; see `cloche plugins`"));
  }
  return call;
}

void Router::complete(cloche_operation call, cloche_status status, const cloche_message& reply) {
  if (!loop_->is_this_thread()) {
    const auto copy = std::make_shared<Message>(Message::take(reply));
    loop_->post([this, call, status, copy] {
      copy->hand_to([&](const cloche_message* message) { complete(call, status, *message); });
    });
    return;
  }

  if (const auto open = open_calls_.extract(call)) {
    open.mapped().on_reply(open.mapped().context, status, &reply);
  } else {
    Message::take(reply);
    ++stray_answers_;
    log(CLOCHE_LOG_ERROR, "a plugin answered a call that had already ended");
  }
}

bool Router::cancel(cloche_operation call) {
  if (!open_calls_.contains(call)) {
    return false;
  }

  // Later, because the provider may answer at once, and callers are promised that it will not.
  loop_->post([this, call] {
    if (const auto open = open_calls_.find(call); open != open_calls_.end()) {
      if (const Route* route = open->second.route; route->plugin->cancel != nullptr) {
        route->plugin->cancel(route->instance, call);
      }
    }
  });
  return true;
}

void Router::fail(cloche_operation call, const std::string& message) {
  failure_message(Error(Code::kUnsupported, message)).hand_to([&](const cloche_message* reply) {
    complete(call, CLOCHE_FAILED, *reply);
  });
}

}  // namespace cloche::core
