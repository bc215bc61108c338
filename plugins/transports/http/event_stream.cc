#include "plugins/transports/http/event_stream.h"

#include "cloche/api/http.h"
#include "plugins/transports/http/routes.h"

namespace cloche::http_api {
namespace {

Task<> forward_lines(int source, EventStream& events) {
  LineReader reader(source);
  for (std::string lines = co_await reader.next_lines(); !lines.empty();
       lines = co_await reader.next_lines()) {
    co_await events.send(std::move(lines));
  }
}

}  // namespace

Task<> EventStream::send(std::string lines) {
  while (sending_) {
    co_await sent_.wait();
  }

  sending_ = true;
  if (!exchange_->has_responded()) {
    const http::Fields fields{{"Content-Type", "application/x-ndjson"}};
    co_await exchange_->begin_stream(fields);
  }
  co_await exchange_->write(lines);
  sending_ = false;
  sent_.notify();
}

Task<> EventStream::keep_beating() {
  while (true) {
    co_await sleep_for(http::kHeartbeat);
    if (!sending_) {
      co_await send("{}\n");
    }
  }
}

Task<> EventStream::finish(std::optional<Error> failure, std::string last_line) {
  if (sending_) {
    throw Error(Code::kCancelled, "the client did not even take a heartbeat");
  }
  if (failure && !exchange_->has_responded()) {
    throw Error(*failure);
  }
  if (failure) {
    last_line = encode(api::ErrorBody{.error = failure_of(*failure)}) + "\n";
  }
  co_await send(std::move(last_line));
  co_await exchange_->finish_stream();
}

Task<> relay_lines(Request& request, std::function<Task<Message>(Fds)> produce) {
  Fds theirs;
  const Fd source = open_channel(theirs);
  EventStream events(request.exchange);
  std::optional<Error> failure;

  co_await guarded(all_of(keep_failure(produce(std::move(theirs)), failure),
                          forward_lines(source.get(), events)),
                   all_of(events.keep_beating(), request.exchange.watch_client()));
  co_await events.finish(failure);
}

Task<> relay_events(Request& request, Job job) {
  return relay_lines(request, [&request, job = std::move(job)](Fds sink) {
    return request.operate(job, std::move(sink));
  });
}

}  // namespace cloche::http_api
