#include "plugins/transports/mcp/tool_call.h"

#include <sys/socket.h>

#include "cloche/call.h"
#include "cloche/concurrency.h"
#include "cloche/stream.h"

namespace cloche::mcp {
namespace {

class ProgressRelay {
 public:
  ProgressRelay(const Peer& peer, RawJson token) : peer_(&peer), token_(std::move(token)) {}

  Task<api::ToolResult> call_tool(const api::ToolUse& use) {
    Fds theirs;
    const Fd source = open_channel(theirs);

    api::ToolResult result;
    Task<> work = keep(call(api::toolbox::kCall, use, std::move(theirs)), result);
    co_await guarded(
        all_of(and_then(std::move(work), end_reports(source.get())), pass_on(source.get())),
        keep_beating());
    co_return result;
  }

 private:
  // A plugin may have forgotten to close its end. What it has sent can still be read.
  static Task<> end_reports(int source) {
    ::shutdown(source, SHUT_RD);
    co_return;
  }

  Task<> pass_on(int source) {
    LineReader reader(source);
    for (auto line = co_await reader.next(); line; line = co_await reader.next()) {
      co_await send(decode<api::ToolProgress>(*line));
    }
  }

  Task<> keep_beating() {
    const api::ToolProgress no_news;
    while (true) {
      co_await sleep_for(kHeartbeat);
      co_await send(no_news);
    }
  }

  // The value must rise each time, whether or not the tool counts.
  Task<> send(const api::ToolProgress& report) {
    constexpr double kBarely = 0.001;
    total_ = report.total ? report.total : total_;
    const bool rises = report.progress && (!value_ || *report.progress > *value_);
    const double value = rises ? *report.progress : value_.value_or(0) + (total_ ? kBarely : 1);
    value_ = value;

    const wire::Progress progress{
        .progress_token = token_, .progress = value, .total = total_, .message = report.message};
    return peer_->notify(encode(
        wire::Notification{.method = "notifications/progress", .params = {encode(progress)}}));
  }

  const Peer* peer_;
  RawJson token_;
  std::optional<double> value_;
  std::optional<double> total_;
};

wire::ContentBlock translate(api::Content content, std::string_view revision) {
  if (content.type == api::ContentType::kFile) {
    return {.type = "resource",
            .resource = wire::Resource{.uri = content.uri.value_or(""),
                                       .mime_type = std::move(content.mime_type),
                                       .text = std::move(content.text),
                                       .blob = std::move(content.data)}};
  }
  if (content.type == api::ContentType::kAudio && revision == kRevisions.back()) {
    return {.type = "text", .text = concat("[audio, which MCP ", revision, " cannot carry]")};
  }
  return {.type = std::string(name_of(content.type)),
          .text = std::move(content.text),
          .data = std::move(content.data),
          .mime_type = std::move(content.mime_type)};
}

}  // namespace

Task<std::string> call_tool(const wire::Params& params, const Peer& peer, std::string revision) {
  if (!params.name) {
    throw RpcError(RpcCode::kInvalidParams, "tools/call needs the tool's \"name\"");
  }

  const api::ToolUse use{
      .client = peer.client, .name = *params.name, .arguments = params.arguments};
  std::optional<ProgressRelay> relay;
  if (params.meta.progress_token) {
    relay.emplace(peer, *params.meta.progress_token);
  }
  Task<api::ToolResult> work = relay ? relay->call_tool(use) : call(api::toolbox::kCall, use);
  api::ToolResult result = co_await work;

  wire::CallToolResult translated{.structured_content = std::move(result.structured),
                                  .is_error = result.is_error};
  for (api::Content& content : result.content) {
    translated.content.push_back(translate(std::move(content), revision));
  }
  co_return encode(translated);
}

}  // namespace cloche::mcp
