// GET and PUT of one file. The bytes pass through a socket pair, a chunk at a time.
#include "cloche/stream.h"
#include "plugins/transports/http/routes.h"

namespace cloche::http_api {
namespace {

api::FileCall file_of(const Request& request) {
  const std::optional<std::string> path = request.parameter("path");
  if (!path) {
    throw Error(Code::kInvalidArgument, "name the file with ?path=");
  }
  return {.caller = request.caller, .id = request.id, .path = *path};
}

Fds only(Fd fd) {
  Fds fds;
  fds.push_back(std::move(fd));
  return fds;
}

Task<> begin_download(http::Exchange& exchange) {
  return exchange.begin_stream(
      {{"Content-Type", "application/octet-stream"}, {"X-Content-Type-Options", "nosniff"}});
}

// The head waits for the first byte, so that a file that cannot be opened gets a proper error.
Task<> send_content(http::Exchange& exchange, int source) {
  std::string buffer(kChunkSize, '\0');
  while (const std::size_t size = co_await read_some(source, buffer)) {
    if (!exchange.has_responded()) {
      co_await begin_download(exchange);
    }
    co_await exchange.write(std::string_view(buffer).substr(0, size));
  }
}

// Closing `sink` is what commits the file, so only the true end of the body does that.
Task<> feed_content(http::Exchange& exchange, Fd& sink) {
  for (bool wanted = true; wanted;) {
    const std::string_view piece = co_await exchange.read_some();
    const bool taken = co_await write_all(sink.get(), piece);
    wanted = taken && !piece.empty();
  }
  sink.close();
}

}  // namespace

Task<> download_file(Request& request) {
  http::Exchange& exchange = request.exchange;
  std::pair<Fd, Fd> ends = make_socket_pair();

  Task<> reading =
      discard(call(api::sandboxes::kReadFile, file_of(request), only(std::move(ends.second))));
  co_await guarded(all_of(std::move(reading), send_content(exchange, ends.first.get())),
                   exchange.watch_client());

  if (!exchange.has_responded()) {
    co_await begin_download(exchange);
  }
  co_await exchange.finish_stream();
}

Task<> upload_file(Request& request) {
  std::pair<Fd, Fd> ends = make_socket_pair();

  Task<api::Transferred> writing =
      call(api::sandboxes::kWriteFile, file_of(request), only(std::move(ends.second)));
  const api::Transferred written =
      co_await guarded(std::move(writing), feed_content(request.exchange, ends.first));

  Task<> response = send_json(request.exchange, 200, encode(written));
  co_await response;
}

}  // namespace cloche::http_api
