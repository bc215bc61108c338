#include "cloche/call.h"

#include "cloche/api/node.h"
#include "cloche/host.h"
#include "sdk/plugin/suspension.h"

namespace cloche {

Message Message::take(const cloche_message& message) {
  Message taken{.json = {message.json, message.json_size}};
  for (const int fd : std::span(message.fds, message.fd_count)) {
    taken.fds.emplace_back(fd);
  }
  return taken;
}

api::Failure failure_of(const Error& error) {
  return {.code = std::string(name_of(error.code())),
          .message = error.what(),
          .retryable = error.code() == Code::kNoCapacity || error.code() == Code::kQuotaExceeded};
}

Message failure_message(const Error& error) {
  return {.json = encode(failure_of(error))};
}

Task<Message> call_raw(std::string target, const char* interface, const char* method,
                       Message request) {
  struct Answer {
    cloche_status status = CLOCHE_FAILED;
    Message reply;
    Suspension suspension;
  };
  const cloche_reply_fn on_reply = [](void* context, cloche_status status,
                                      const cloche_message* reply) {
    auto* answer = static_cast<Answer*>(context);
    answer->status = status;
    answer->reply = Message::take(*reply);
    answer->suspension.resume();
  };

  const std::stop_token stop = co_await ThisStopToken();
  throw_if_stopped(stop);

  Answer answer;
  const cloche_operation operation = request.hand_to([&](const cloche_message* message) {
    return host().call(target.c_str(), interface, method, message, on_reply, &answer);
  });
  const std::stop_callback cancel(stop, [operation] { host().cancel(operation); });
  co_await answer.suspension;

  if (answer.status != CLOCHE_OK) {
    const auto failure = decode<api::Failure>(answer.reply.json);
    throw Error(code_named(failure.code), failure.message);
  }
  co_return std::move(answer.reply);
}

Fds take_descriptors(Fds& fds, std::size_t count) {
  if (fds.size() != count) {
    throw Error(Code::kInvalidArgument,
                concat("this method takes ", count, " descriptors, not ", fds.size()));
  }
  return std::exchange(fds, {});
}

Task<std::vector<std::string>> providers_of(const char* interface) {
  const api::ProviderQuery query{.interface = interface};
  api::Providers providers = co_await call(api::node::kProviders, query);
  co_return std::move(providers.instances);
}

}  // namespace cloche
