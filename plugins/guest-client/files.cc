#include "plugins/guest-client/files.h"

#include <sys/stat.h>

#include <array>
#include <charconv>
#include <cstdio>

#include "cloche/clock.h"
#include "cloche/error.h"
#include "plugins/guest-client/arguments.h"
#include "plugins/guest-client/operation.h"

namespace cloche::guest_client {
namespace {

template <class Arguments>
wire::Request request_for(const InSandbox<Arguments>& call) {
  return file_request(call.workplace, call.arguments.path, call.arguments.user);
}

// As rm and mv do, since whoever writes "." rarely means the folder itself to go.
void refuse_dot(const std::string& path, std::string_view verb) {
  if (const auto parts = split(path, "/"); !parts.empty() && parts.back() == ".") {
    throw Error(Code::kInvalidArgument,
                concat("cannot ", verb, " ", quote(path), ", which is the root or ends in \".\""));
  }
}

void set_mode(wire::FileRequest::Create& order, const std::optional<std::string>& text) {
  if (!text) {
    return;
  }

  std::uint32_t mode = 0;
  const char* end = text->data() + text->size();
  const auto [stop, error] = std::from_chars(text->data(), end, mode, 8);
  if (error != std::errc() || stop != end || mode > ALLPERMS) {
    throw Error(Code::kInvalidArgument,
                concat(R"("mode" must be octal, such as "644" or "0755", not )", quote(*text)));
  }
  order.set_mode(mode);
}

api::FileType type_of(mode_t mode) {
  switch (mode & S_IFMT) {
    case S_IFREG:
      return api::FileType::kFile;
    case S_IFDIR:
      return api::FileType::kDirectory;
    case S_IFLNK:
      return api::FileType::kSymlink;
    default:
      return api::FileType::kOther;
  }
}

api::FileInfo info_of(const wire::FileInfo& file) {
  std::array<char, 8> mode{};
  std::snprintf(mode.data(), mode.size(), "%04o", file.mode() & ALLPERMS);

  const std::string path = file.path().substr(0, file.path().find_last_not_of('/') + 1);
  return {.name = path.substr(path.rfind('/') + 1),
          .path = path.empty() ? "/" : path,
          .type = type_of(file.mode()),
          .size = file.size(),
          .mode = mode.data(),
          .uid = file.uid(),
          .gid = file.gid(),
          .modified_at = rfc3339(file.modified_unix_ms()),
          .link_target = S_ISLNK(file.mode()) ? std::optional(file.link_target()) : std::nullopt};
}

Task<api::FileInfo> ask_for_info(api::Channel channel, wire::Request request) {
  const wire::Reply reply =
      co_await ask(std::move(channel), std::move(request), wire::Reply::kFile);
  co_return info_of(reply.file());
}

api::TreeSize size_of(const wire::Reply& reply) {
  return {.entries = static_cast<std::int64_t>(reply.transferred().entries()),
          .size = static_cast<std::int64_t>(reply.transferred().size())};
}

// It is the last path of a page, in hex, because a name need not be UTF-8.
std::string path_in_cursor(const std::string& cursor) {
  if (!cursor.starts_with(to_hex("/")) || cursor.size() % 2 != 0 ||
      cursor.find_first_not_of("0123456789abcdef") != std::string::npos) {
    throw Error(Code::kInvalidArgument, "\"cursor\" must be the next_cursor of an earlier page");
  }
  return from_hex(cursor);
}

api::WatchEvent event_of(const wire::Change& change) {
  constexpr std::array kTypes{api::ChangeType::kCreated, api::ChangeType::kModified,
                              api::ChangeType::kRemoved, api::ChangeType::kRenamed,
                              api::ChangeType::kOverflow};
  if (!wire::Change::Type_IsValid(change.type())) {
    throw_malformed();
  }
  return {.type = kTypes.at(change.type()),
          .path = change.path(),
          .old_path = change.old_path().empty() ? std::nullopt : std::optional(change.old_path()),
          .is_directory = change.is_directory()};
}

}  // namespace

Task<api::Transferred> read_file(InSandbox<api::FileRange> call, Fds& fds) {
  const Fds sink = take_descriptors(fds, 1);
  wire::Request request = request_for(call);
  wire::FileRequest::Read& order = *request.mutable_file()->mutable_read();
  order.set_offset(call.arguments.offset);
  if (call.arguments.length) {
    order.set_length(*call.arguments.length);
  }

  const wire::Reply reply = co_await download(call.workplace.channel, request, sink[0].get());
  co_return api::Transferred{.size = size_of(reply).size};
}

Task<api::Transferred> write_file(InSandbox<api::NewFile> call, Fds& fds) {
  const Fds source = take_descriptors(fds, 1);
  wire::Request request = request_for(call);
  set_mode(*request.mutable_file()->mutable_write(), call.arguments.mode);

  const wire::Reply reply = co_await upload(call.workplace.channel, request, source[0].get());
  co_return api::Transferred{.size = size_of(reply).size};
}

Task<api::FileInfo> stat_file(InSandbox<api::StatQuery> call) {
  wire::Request request = request_for(call);
  request.mutable_file()->mutable_stat()->set_follow(call.arguments.follow);
  return ask_for_info(call.workplace.channel, std::move(request));
}

Task<api::Listing> list_files(InSandbox<api::ListQuery> call) {
  const api::ListQuery& query = call.arguments;
  wire::Request request = request_for(call);
  add_globs(request, query.include, query.exclude);

  // One more than fits tells whether there is another page.
  wire::FileRequest::List& order = *request.mutable_file()->mutable_list();
  order.set_depth(query.depth);
  order.set_limit(query.limit + 1);
  if (query.cursor) {
    order.set_after(path_in_cursor(*query.cursor));
  }

  api::Listing listing;
  std::size_t bytes = 0;
  const auto take = [&](const wire::Event& event) {
    if (std::ssize(listing.entries) < query.limit && bytes < kMaxResultBytes) {
      listing.entries.push_back(info_of(event.file()));
      bytes += event.ByteSizeLong();
    } else if (!listing.next_cursor) {
      listing.next_cursor = to_hex(listing.entries.back().path);
    }
  };

  Operation operation = co_await Operation::begin(call.workplace.channel, request);
  co_await operation.receive_events(wire::Reply::kDone, take);
  co_return listing;
}

Task<api::FileInfo> make_folder(InSandbox<api::NewFile> call) {
  wire::Request request = request_for(call);
  set_mode(*request.mutable_file()->mutable_make_folder(), call.arguments.mode);
  return ask_for_info(call.workplace.channel, std::move(request));
}

Task<api::FileInfo> move_file(InSandbox<api::Move> call) {
  const api::Move& move = call.arguments;
  refuse_dot(move.from, "move");
  wire::Request request = file_request(call.workplace, move.from, move.user, "\"from\"");
  wire::FileRequest::Move& order = *request.mutable_file()->mutable_move();
  order.set_to(absolute_path(move.to, "\"to\"", call.workplace));
  order.set_overwrite(move.overwrite);
  return ask_for_info(call.workplace.channel, std::move(request));
}

Task<> remove_file(InSandbox<api::Removal> call) {
  refuse_dot(call.arguments.path, "remove");
  wire::Request request = request_for(call);
  request.mutable_file()->mutable_remove()->set_recursive(call.arguments.recursive);
  co_await ask(call.workplace.channel, request, wire::Reply::kDone);
}

Task<api::TreeSize> push_tree(InSandbox<api::Place> call, Fds& fds) {
  const Fds source = take_descriptors(fds, 1);
  wire::Request request = request_for(call);
  request.mutable_file()->mutable_push_tree();
  co_return size_of(co_await upload(call.workplace.channel, request, source[0].get()));
}

Task<api::TreeSize> pull_tree(InSandbox<api::Place> call, Fds& fds) {
  const Fds sink = take_descriptors(fds, 1);
  wire::Request request = request_for(call);
  request.mutable_file()->mutable_pull_tree();
  co_return size_of(co_await download(call.workplace.channel, request, sink[0].get()));
}

Task<api::TreeSize> measure_tree(InSandbox<api::Place> call) {
  wire::Request request = request_for(call);
  request.mutable_file()->mutable_measure_tree();
  co_return size_of(co_await ask(call.workplace.channel, request, wire::Reply::kTransferred));
}

Task<> watch_files(InSandbox<api::Watch> call, Fds& fds) {
  const Fds sink = take_descriptors(fds, 1);
  wire::Request request = request_for(call);
  add_globs(request, {}, call.arguments.exclude);
  request.mutable_file()->mutable_watch()->set_recursive(call.arguments.recursive);

  Operation operation = co_await Operation::begin(call.workplace.channel, request);
  co_await operation.receive_began();

  for (api::WatchEvent event{.type = api::ChangeType::kReady};;) {
    const std::string line = encode(event) + "\n";
    co_await deliver(sink[0].get(), line);

    const Frame frame = co_await operation.receive();
    if (frame.kind != FrameKind::kEvent) {
      parse_reply(frame, wire::Reply::kDone);
      co_return;
    }
    event = event_of(parse_event(frame).change());
  }
}

}  // namespace cloche::guest_client
