// Calling other plugins, and the core.
//
//   const api::ImageName name{.name = "base"};
//   const api::Image image = co_await call(api::images::kResolve, name);
//
// A failure arrives as an Error. Stopping the task cancels the call.
#pragma once

#include <string>
#include <type_traits>
#include <vector>

#include "cloche/abi/plugin.h"
#include "cloche/api/common.h"
#include "cloche/error.h"
#include "cloche/fd.h"
#include "cloche/json.h"
#include "cloche/method.h"
#include "cloche/task.h"

namespace cloche {

// The request of a method that takes nothing.
inline constexpr api::Empty kNothing;

// A cloche_message that owns its parts.
struct Message {
  static Message take(const cloche_message& message);

  // Calls `receiver` with this as a cloche_message, giving up the descriptors.
  template <class Receiver>
  auto hand_to(Receiver receiver) {
    std::vector<int> raw;
    raw.reserve(fds.size());
    for (Fd& fd : fds) {
      raw.push_back(fd.release());
    }
    const cloche_message message{json.data(), json.size(), raw.data(), raw.size()};
    return receiver(&message);
  }

  std::string json;
  Fds fds;
};

api::Failure failure_of(const Error& error);
Message failure_message(const Error& error);

Task<Message> call_raw(std::string target, const char* interface, const char* method,
                       Message request);

namespace call_detail {

template <class T>
T decode_message(const Message& message) {
  if constexpr (std::is_same_v<T, api::Empty>) {
    return {};
  } else {
    return decode<T>(message.json);
  }
}

template <class Reply>
Task<Reply> decode_reply(Task<Message> pending) {
  const Message reply = co_await pending;
  co_return decode_message<Reply>(reply);
}

}  // namespace call_detail

// Calls the instance named `target`.
template <class Request, class Reply>
Task<Reply> call(std::string target, Method<Request, Reply> method,
                 const std::type_identity_t<Request>& request, Fds fds = Fds()) {
  Message message{.json = encode(request), .fds = std::move(fds)};
  return call_detail::decode_reply<Reply>(
      call_raw(std::move(target), method.interface, method.name, std::move(message)));
}

// Calls the first provider of the interface.
template <class Request, class Reply>
Task<Reply> call(Method<Request, Reply> method, const std::type_identity_t<Request>& request,
                 Fds fds = Fds()) {
  return call("", method, request, std::move(fds));
}

// For when only the success of a call matters.
template <class Reply>
Task<> discard(Task<Reply> pending) {
  co_await pending;
}

// Puts the result of a task where all_of() can leave it.
template <class Reply>
Task<> keep(Task<Reply> pending, Reply& result) {
  result = co_await pending;
}

// For a handler: takes the request's descriptors, so that none goes back with the reply. Throws
// unless there are `count`.
Fds take_descriptors(Fds& fds, std::size_t count);

// The running instances that provide `interface`, in start order.
Task<std::vector<std::string>> providers_of(const char* interface);

}  // namespace cloche
