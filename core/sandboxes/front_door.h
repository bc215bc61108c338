// What every operation of a client's passes through. Only the service's own sources include it.
#pragma once

#include "core/sandboxes/service.h"
#include "core/sandboxes/validation.h"

namespace cloche::core {

template <class Call>
const api::Caller& caller_of(const Call* call) {
  if constexpr (std::is_same_v<Call, api::Caller>) {
    return *call;
  } else {
    return call->caller;
  }
}

// Plugins make these for their own sake too, and then there is no request to record.
inline bool is_a_look(std::string_view method) {
  return method.starts_with("get") || method.starts_with("list");
}

template <class Call, class Reply>
Activity::Deed deed_for(Method<Call, Reply> method, const Call& call) {
  std::string_view interface = method.interface;
  std::string_view name = method.name;
  if constexpr (std::is_same_v<Call, api::OperateCall>) {
    interface = call.interface;
    name = call.method;
  }

  // Anybody can send a long name, and need not fill the journal with it.
  Activity::Deed deed(interface, name, caller_of(&call));
  if constexpr (requires { call.id; }) {
    deed.operation.sandbox_id = call.id.substr(0, kMaxLabelBytes);
  }
  if constexpr (requires { call.name; }) {
    deed.operation.name = call.name.substr(0, kMaxLabelBytes);
  } else if constexpr (requires { call.spec.name; }) {
    if (const std::optional<std::string> given = call.spec.name) {
      deed.operation.name = given->substr(0, kMaxLabelBytes);
    }
  }
  return deed;
}

template <class Call, class Reply, class Member>
void SandboxService::offer(Method<Call, Reply> method, Member handler) {
  serve_raw(method.interface, method.name, [this, method, handler](Message message) {
    return answer(method, handler, std::move(message));
  });
}

// It is recorded by the node that the client has dialled, and by no other.
template <class Call, class Reply, class Member>
Task<Message> SandboxService::answer(Method<Call, Reply> method, Member handler, Message message) {
  const Call request = decode<Call>(message.json);
  const api::Caller& caller = caller_of(&request);
  Activity::Deed deed = deed_for(method, request);
  deed.operation.tenant = payer_of(caller);

  // No rate bounds the refusals of such a token, which could push all else out of a journal.
  const bool is_unmetered = caller.sandbox_id && !table_.lookup(*caller.sandbox_id);

  const std::stop_token stop = co_await ThisStopToken();
  Task<std::string> work =
      chase([&] { return attempt(method, handler, request, message.fds, deed.operation); });
  work.start(stop);
  co_await work.finished();
  if (caller.hops.value_or(0) == 0 && !(is_unmetered && work.error()) &&
      (caller.request_id || !is_a_look(method.name))) {
    activity_.record(std::move(deed), work.error());
  }
  co_return Message{.json = work.result()};
}

// Gives nothing if the sandbox has moved meanwhile.
template <class Call, class Reply, class Member>
Task<std::optional<std::string>> SandboxService::attempt(Method<Call, Reply> method, Member handler,
                                                         const Call& request, Fds& fds,
                                                         api::Operation& operation) {
  EntryPtr entry;
  if constexpr (requires { request.id; }) {
    require_access(request.caller, request.id);
    entry = table_.lookup(request.id);
    if (!entry && cluster_.is_joined()) {
      co_return co_await routing_.to_owner(request.caller, request.id, Errand(method, request),
                                           fds);
    }
  }

  const std::size_t streams = fds.size();
  try {
    if constexpr (std::is_same_v<Reply, RawJson>) {
      RawJson reply = co_await (this->*handler)(request, fds);
      co_return std::move(reply.text);
    } else {
      const Reply reply = co_await (this->*handler)(request);
      if constexpr (std::is_same_v<Reply, api::Sandbox>) {
        operation.sandbox_id = reply.id;
      }
      co_return encode(reply);
    }
  } catch (const Error& error) {
    // A call that was waiting for its turn has done nothing yet.
    if (!entry || !entry->moved || error.code() != Code::kNotFound || fds.size() != streams) {
      throw;
    }
  }
  co_return std::nullopt;
}

}  // namespace cloche::core
