#include "plugins/transports/e2b/input.h"

#include "libs/crypto/crypto.h"
#include "plugins/transports/e2b/errors.h"
#include "plugins/transports/e2b/processes.h"

namespace cloche::e2b {
namespace {

std::string bytes_of(const ProcessInput& input) {
  return from_base64(input.input.value_or(input.pty.value_or("")));
}

Task<> feed_input(Fd& sink, std::string_view bytes) {
  co_await write_all(sink.get(), bytes);
  sink.close();
}

Task<> give(const Box& box, api::InputOrder order, std::string bytes) {
  Fds theirs;
  Fd sink = open_channel(theirs);
  const std::optional<api::InputPosition> given = co_await unless<Code::kConflict>(guarded(
      box.observe(api::commands::kWriteInput, order, std::move(theirs)), feed_input(sink, bytes)));
  if (!given) {
    throw Error(Code::kInvalidArgument,
                "the command's stdin is closed; to write to it, run it with the option `stdin`");
  }
}

}  // namespace

Task<api::Empty> send_input(Visit& visit, InputRequest request) {
  const api::Process process = co_await find_process(visit.box, request.process);
  const api::InputOrder order{.process_id = process.id};
  co_await give(visit.box, order, bytes_of(request.input));
  co_return kNothing;
}

Task<> stream_input(Visit& visit, Stream& stream) {
  std::optional<api::InputOrder> order;

  // A person may be typing.
  while (true) {
    const std::optional<std::string> message = co_await stream.receive(http::Patience::kEndless);
    if (!message) {
      break;
    }

    const auto event = decode<InputEvent>(*message);
    if (event.start) {
      const api::Process process = co_await find_process(visit.box, event.start->process);
      order.emplace().process_id = process.id;
    } else if (event.data && !order) {
      throw Error(Code::kInvalidArgument, "the first message must name the command");
    } else if (event.data) {
      co_await guarded(give(visit.box, *order, bytes_of(event.data->input)),
                       visit.request.exchange.watch_client());
    }
  }
  co_await stream.send(kNothing);
}

Task<api::Empty> close_input(Visit& visit, ProcessRequest request) {
  const api::Process process = co_await find_process(visit.box, request.process);
  const api::InputOrder order{.process_id = process.id, .close = true};
  co_await give(visit.box, order, "");
  co_return kNothing;
}

}  // namespace cloche::e2b
