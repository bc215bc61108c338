// Bodies of raw bytes, up and down. They pass through a socket pair, a chunk at a time.
#include "cloche/api/http.h"
#include "cloche/stream.h"
#include "libs/http/range.h"
#include "plugins/transports/http/routes.h"

namespace cloche::http_api {
namespace {

constexpr int kPartialContent = 206;
constexpr int kRangeNotSatisfiable = 416;

struct Heading {
  int status = 200;
  http::Fields fields;
};

// The head waits for the first byte, so that a file that cannot be opened gets a proper error.
Task<> send_content(http::Exchange& exchange, int source, const Heading& heading) {
  StreamBuffer buffer;
  while (true) {
    const std::string_view piece = co_await buffer.read(source);
    if (piece.empty()) {
      co_return;
    }
    if (!exchange.has_responded()) {
      co_await exchange.begin_stream(heading.fields, heading.status);
    }
    co_await exchange.write(piece);
  }
}

Task<> download(Request& request, Job job, Heading heading) {
  http::Exchange& exchange = request.exchange;
  heading.fields.emplace_back("X-Content-Type-Options", "nosniff");
  Fds theirs;
  const Fd source = open_channel(theirs);

  co_await guarded(all_of(discard(request.operate(job, std::move(theirs))),
                          send_content(exchange, source.get(), heading)),
                   exchange.watch_client());
  if (!exchange.has_responded()) {
    co_await exchange.begin_stream(heading.fields, heading.status);
  }
  co_await exchange.finish_stream();
}

// Closing `sink` is what commits an upload, so only the true end of the body does that.
Task<> feed_content(http::Exchange& exchange, Fd& sink, http::Patience patience) {
  for (bool wanted = true; wanted;) {
    const std::string_view piece = co_await exchange.read_some(patience);
    const bool taken = co_await write_all(sink.get(), piece);
    wanted = taken && !piece.empty();
  }
  sink.close();
}

Task<> refuse_range(http::Exchange& exchange, std::int64_t size) {
  const Error error(
      Code::kInvalidArgument,
      concat("the range starts past the end of the file, which has ", size, " bytes"));
  return send_json(exchange, kRangeNotSatisfiable,
                   encode(api::ErrorBody{.error = failure_of(error)}),
                   {{"Content-Range", concat("bytes */", size)}});
}

}  // namespace

Task<> relay_upload(Request& request, std::function<Task<Message>(Fds)> take,
                    http::Patience patience, int status) {
  Fds theirs;
  Fd sink = open_channel(theirs);
  const Message reply =
      co_await guarded(take(std::move(theirs)), feed_content(request.exchange, sink, patience));

  Task<> response = send_json(request.exchange, status, reply.json);
  co_await response;
}

Task<> upload(Request& request, Job job) {
  // A person may be typing a process's input.
  const http::Patience patience = job.interface == std::string_view(api::commands::kInterface)
                                      ? http::Patience::kEndless
                                      : http::Patience::kLimited;
  const auto take = [&request, job = std::move(job)](Fds content) {
    return request.operate(job, std::move(content));
  };
  return relay_upload(request, take, patience, 200);
}

Task<> download_tree(Request& request, Job job) {
  return download(request, std::move(job), {.fields = {{"Content-Type", "application/x-tar"}}});
}

Task<> download_file(Request& request, api::FileRange file) {
  Heading heading{
      .fields = {{"Content-Type", "application/octet-stream"}, {"Accept-Ranges", "bytes"}}};

  if (const auto range =
          http::parse_range(request.exchange.request().field("range").value_or(""))) {
    if (file.offset != 0 || file.length) {
      throw Error(Code::kInvalidArgument, "give either a Range header, or offset and length");
    }

    const api::StatQuery query{.path = file.path, .user = file.user, .follow = true};
    const Message status = co_await request.operate(Job(api::files::kStat, query));
    const auto found = decode<api::FileInfo>(status.json);
    if (found.type != api::FileType::kFile) {
      const char* what = found.type == api::FileType::kDirectory ? " is a folder, not a file"
                                                                 : " is not a regular file";
      throw Error(Code::kInvalidArgument, concat(quote(found.path), what));
    }
    const std::int64_t size = found.size;

    const std::optional<http::Span> span = range->within(size);
    if (!span) {
      co_await refuse_range(request.exchange, size);
      co_return;
    }
    file.offset = span->first;
    file.length = span->last - span->first + 1;
    heading.status = kPartialContent;
    heading.fields.emplace_back("Content-Range",
                                concat("bytes ", span->first, "-", span->last, "/", size));
  }
  co_await download(request, Job(api::files::kRead, file), heading);
}

}  // namespace cloche::http_api
