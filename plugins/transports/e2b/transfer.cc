#include "plugins/transports/e2b/transfer.h"

#include "cloche/files.h"
#include "plugins/transports/e2b/bodies.h"
#include "plugins/transports/e2b/errors.h"
#include "plugins/transports/e2b/ownership.h"
#include "plugins/transports/e2b/site.h"

namespace cloche::e2b {
namespace {

constexpr std::size_t kMaxFilesOfForm = 10000;

Task<Account> account_in_query(const Visit& visit) {
  return visit.request.site.accounts.find(visit.box,
                                          visit.request.parameter("username").value_or(""));
}

std::string required_path(const Request& request) {
  std::optional<std::string> path = request.parameter("path");
  if (!path) {
    throw Error(Code::kInvalidArgument, "the query needs a path");
  }
  return std::move(*path);
}

// The head waits for the first byte, so that a file that cannot be opened gets a proper error.
Task<> send_content(http::Exchange& exchange, int source, const http::Fields& fields) {
  StreamBuffer buffer;
  for (auto piece = co_await buffer.read(source); !piece.empty();
       piece = co_await buffer.read(source)) {
    if (!exchange.has_responded()) {
      co_await exchange.begin_stream(fields);
    }
    co_await exchange.write(piece);
  }
}

// Closing `sink` is what commits an upload, so only the true end of the source does that.
template <class Source>
Task<> feed(Source& source, Fd& sink) {
  for (bool wanted = true; wanted;) {
    const std::string_view piece = co_await source.read();
    const bool taken = co_await write_all(sink.get(), piece);
    wanted = taken && !piece.empty();
  }
  sink.close();
}

template <class Source>
Task<WrittenFile> store(const Box& box, const Account& account, std::string path, Source& source) {
  Owner owner(box, account.user);
  Making making = co_await owner.plan_file(account.resolve(path));

  const api::NewFile file{.path = account.resolve(path), .user = making.user};
  Fds theirs;
  Fd sink = open_channel(theirs);
  co_await guarded(box.operate(api::files::kWrite, file, std::move(theirs)), feed(source, sink));
  co_await owner.take(std::move(making));

  const Path written = Path(file.path).lexically_normal();
  co_return WrittenFile{.name = written.filename().native(), .path = written.native()};
}

// A path in the query goes before a part's own, since it is the one that a signature covers.
Task<std::vector<WrittenFile>> store_form(const Visit& visit, const Account& account, Body& body) {
  const std::optional<std::string> path = visit.request.parameter("path");
  Form form(body, visit.request.head().field("content-type").value_or(""));

  std::vector<WrittenFile> files;
  for (auto part = co_await form.next_part(); part; part = co_await form.next_part()) {
    if (part->name != "file") {
      continue;
    }
    if (path && !files.empty()) {
      throw Error(Code::kInvalidArgument, "with a path in the query, a form can have one file");
    }
    if (files.size() == kMaxFilesOfForm) {
      throw Error(Code::kInvalidArgument, concat("a form can have ", kMaxFilesOfForm, " files"));
    }

    WrittenFile file = co_await store(visit.box, account, path.value_or(part->filename), form);
    files.push_back(std::move(file));
  }
  co_return files;
}

void refuse_metadata(const http::Head& head) {
  for (const auto& [name, value] : head.fields) {
    if (name.starts_with("x-metadata-")) {
      throw_left_out("metadata on files");
    }
  }
}

}  // namespace

Task<> download_file(Visit& visit) {
  http::Exchange& exchange = visit.request.exchange;
  const Account account = co_await account_in_query(visit);
  const api::FileRange file{.path = account.resolve(required_path(visit.request)), .user = kRoot};

  const std::string name = http::percent_encode(Path(file.path).filename().native());
  const http::Fields fields{{"Content-Type", "application/octet-stream"},
                            {"Content-Disposition", "attachment; filename*=UTF-8''" + name},
                            {"X-Content-Type-Options", "nosniff"}};

  Fds theirs;
  const Fd source = open_channel(theirs);
  co_await guarded(all_of(discard(visit.box.operate(api::files::kRead, file, std::move(theirs))),
                          send_content(exchange, source.get(), fields)),
                   exchange.watch_client());
  if (exchange.has_responded()) {
    co_await exchange.finish_stream();
  } else {
    co_await exchange.respond(kOk, fields, "");
  }
}

Task<> upload_files(Visit& visit) {
  refuse_metadata(visit.request.head());
  const Account account = co_await account_in_query(visit);
  Body body(visit.request.exchange);

  std::vector<WrittenFile> files;
  if (visit.request.media_type() == "multipart/form-data") {
    files = co_await store_form(visit, account, body);
  } else {
    WrittenFile file = co_await store(visit.box, account, required_path(visit.request), body);
    files.push_back(std::move(file));
  }

  const std::string json = encode(files);
  co_await send_json(visit.request.exchange, kOk, json);
}

}  // namespace cloche::e2b
