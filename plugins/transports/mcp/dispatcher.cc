#include "plugins/transports/mcp/dispatcher.h"

#include "cloche/call.h"
#include "cloche/concurrency.h"
#include "plugins/transports/mcp/methods.h"

namespace cloche::mcp {
namespace {

constexpr std::size_t kMaxUnderWay = 4096;
constexpr std::size_t kMaxBatch = 64;

Outcome refusal(const RpcError& error, const std::optional<RawJson>& id = std::nullopt) {
  return {.response = error.response(id), .error = error.code(), .was_request = true};
}

// The toolbox fails a call only for a tool that does not exist.
RpcError translate(const Error& error) {
  return {error.code() == Code::kNotFound ? RpcCode::kInvalidParams : RpcCode::kInternalError,
          error.what()};
}

}  // namespace

Task<Outcome> Dispatcher::handle(std::string text, Peer& peer) {
  replace_lone_surrogates(text);
  try {
    if (trim(text).starts_with('[') && peer.revision) {
      auto messages = decode<std::vector<RawJson>>(text);
      if (!messages.empty()) {
        return handle_batch(std::move(messages), peer);
      }
    }
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): handle_one() reports it.
  }
  return handle_one(std::move(text), peer);
}

Task<Outcome> Dispatcher::handle_batch(std::vector<RawJson> messages, Peer& peer) {
  if (messages.size() > kMaxBatch) {
    co_return refusal(
        {RpcCode::kInvalidRequest, concat("a batch holds at most ", kMaxBatch, " messages")});
  }

  std::vector<Outcome> outcomes(messages.size());
  std::vector<Task<>> work;
  work.reserve(messages.size());
  for (std::size_t index = 0; index < messages.size(); ++index) {
    work.push_back(keep(handle_one(std::move(messages[index].text), peer), outcomes[index]));
  }
  co_await all_of(std::move(work));

  Outcome whole;
  std::vector<std::string> responses;
  for (Outcome& outcome : outcomes) {
    whole.was_request |= outcome.was_request;
    if (outcome.response) {
      responses.push_back(std::move(*outcome.response));
    }
  }
  if (!responses.empty()) {
    whole.response = concat("[", join(responses, ","), "]");
  }
  co_return whole;
}

Task<Outcome> Dispatcher::handle_one(std::string text, Peer& peer) {
  Request request;
  try {
    request.parse(text);
    if (!request.id) {
      take_notification(request, peer);
      co_return Outcome();
    }
    if (peer.vet) {
      co_await peer.vet(request);
    }

    Outcome outcome{.was_request = true};
    std::optional<std::string> result = co_await answer_unless_cancelled(request, peer);
    if (result) {
      outcome.response =
          encode(wire::Response{.id = request.id, .result = RawJson{.text = std::move(*result)}});
    }
    co_return outcome;
  } catch (const RpcError& error) {
    const bool is_notification = !request.id && !request.method.empty();
    co_return is_notification ? Outcome() : refusal(error, request.id);
  } catch (const Error& error) {
    if (error.code() == Code::kCancelled) {
      throw;
    }
    co_return refusal(translate(error), request.id);
  }
}

Task<std::optional<std::string>> Dispatcher::answer_unless_cancelled(const Request& request,
                                                                     Peer& peer) {
  if (!peer.scope) {
    co_return co_await answer(request, peer);
  }
  if (under_way_.size() >= kMaxUnderWay) {
    throw RpcError(RpcCode::kInternalError, "too many calls are under way; wait for some to end");
  }

  const auto [entry, is_new] = under_way_.try_emplace({*peer.scope, request.id.value().text});
  if (!is_new) {
    throw RpcError(RpcCode::kInvalidRequest, "a request with this id is still under way");
  }

  const std::stop_source cancellation = entry->second;
  const std::stop_token stop = co_await ThisStopToken();
  const std::stop_callback forward(stop, [&cancellation] { cancellation.request_stop(); });

  Task<std::string> work = answer(request, peer);
  work.start(cancellation.get_token());
  co_await work.finished();
  under_way_.erase(entry);

  if (cancellation.stop_requested()) {
    co_return std::nullopt;
  }
  co_return work.result();
}

void Dispatcher::take_notification(const Request& request, const Peer& peer) {
  const std::optional<RawJson>& target = request.params.request_id;
  if (request.method == "notifications/cancelled" && peer.scope && target) {
    if (const auto found = under_way_.find({*peer.scope, target->text});
        found != under_way_.end()) {
      std::stop_source(found->second).request_stop();
    }
  }
}

}  // namespace cloche::mcp
