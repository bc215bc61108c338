// The host's side of search and replace.
#include "libs/validation/validation.h"
#include "plugins/guest-client/arguments.h"
#include "plugins/guest-client/files.h"
#include "plugins/guest-client/operation.h"

namespace cloche::guest_client {
namespace {

constexpr std::size_t kMaxPatternBytes = std::size_t{64} << 10;
constexpr std::size_t kMaxReplacementBytes = std::size_t{512} << 10;
constexpr std::uint32_t kMaxListedChanges = 10'000;

template <class Arguments>
wire::Request search_request(const InSandbox<Arguments>& call) {
  const Arguments& search = call.arguments;
  validate_size(search.pattern.size(), kMaxPatternBytes, "\"pattern\"");

  wire::Request request = file_request(call.workplace, search.path, search.user);
  add_globs(request, search.include, search.exclude);
  wire::FileRequest::Search& order = *request.mutable_file()->mutable_search();
  order.set_pattern(search.pattern);
  order.set_literal(search.literal);
  order.set_ignore_case(search.ignore_case);
  order.set_multiline(search.multiline);
  return request;
}

struct Findings {
  std::vector<wire::Finding> hits;
  std::vector<api::SkippedFile> skipped;
  wire::Scanned totals;
};

Task<Findings> scan(api::Channel channel, wire::Request request) {
  Findings findings;
  std::size_t bytes = 0;
  bool cut = false;
  const auto take = [&](const wire::Event& event) {
    const wire::Finding& finding = event.finding();
    cut = bytes > kMaxResultBytes ||
          findings.hits.size() + findings.skipped.size() >= request.file().search().limit();
    if (cut) {
      return;
    }

    bytes += event.ByteSizeLong();
    if (finding.skipped_because().empty()) {
      findings.hits.push_back(finding);
    } else {
      findings.skipped.push_back({.path = finding.path(), .reason = finding.skipped_because()});
    }
  };

  Operation operation = co_await Operation::begin(std::move(channel), request);
  const wire::Reply reply = co_await operation.receive_events(wire::Reply::kScanned, take);
  findings.totals = reply.scanned();
  findings.totals.set_truncated(cut || findings.totals.truncated());
  co_return findings;
}

}  // namespace

Task<api::Matches> search_files(InSandbox<api::Search> call) {
  wire::Request request = search_request(call);
  request.mutable_file()->mutable_search()->set_limit(call.arguments.limit);
  Findings findings = co_await scan(call.workplace.channel, request);

  api::Matches result{.files_searched = findings.totals.files(),
                      .binary_files = findings.totals.binary_files(),
                      .skipped = std::move(findings.skipped),
                      .truncated = findings.totals.truncated()};
  for (const wire::Finding& hit : findings.hits) {
    result.matches.push_back(
        {.path = hit.path(), .line = hit.line(), .column = hit.column(), .text = hit.text()});
  }
  co_return result;
}

Task<api::Replaced> replace_in_files(InSandbox<api::Replacement> call) {
  validate_size(call.arguments.replacement.size(), kMaxReplacementBytes, "\"replacement\"");
  wire::Request request = search_request(call);
  wire::FileRequest::Search& order = *request.mutable_file()->mutable_search();
  order.set_limit(kMaxListedChanges);
  order.set_replacement(call.arguments.replacement);
  order.set_dry_run(call.arguments.dry_run);
  Findings findings = co_await scan(call.workplace.channel, request);

  api::Replaced result{.replacements = findings.totals.replacements(),
                       .files_searched = findings.totals.files(),
                       .binary_files = findings.totals.binary_files(),
                       .skipped = std::move(findings.skipped),
                       .truncated = findings.totals.truncated()};
  for (const wire::Finding& hit : findings.hits) {
    result.files.push_back({.path = hit.path(), .replacements = hit.replacements()});
  }
  co_return result;
}

}  // namespace cloche::guest_client
