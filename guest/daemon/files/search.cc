// Search and replace over a tree, one file at a time and in bounded memory.
#include <fcntl.h>

#include <algorithm>
#include <ctime>

#include "guest/daemon/files/files.h"
#include "guest/daemon/files/globs.h"
#include "guest/daemon/files/passages.h"
#include "guest/daemon/files/pattern.h"
#include "libs/tree/draft.h"
#include "libs/tree/walk.h"

namespace cloche::guest {
namespace {

using tree::Step;

constexpr std::size_t kShownBytes = 1024;
constexpr std::size_t kShownBeforeMatch = 256;

// Of a long line, the part around the match.
std::string_view excerpt(std::string_view line, std::size_t column) {
  std::size_t begin = 0;
  if (line.size() > kShownBytes && column > kShownBeforeMatch) {
    begin = column - kShownBeforeMatch;
    while (begin < column && (line[begin] & 0xC0) == 0x80) {
      ++begin;
    }
  }
  const std::string_view part = line.substr(begin, kShownBytes);
  return part.size() < kShownBytes ? part : part.substr(0, part.size() - unfinished_utf8(part));
}

// RE2 finds one match in linear time, but to rule out a better one it may read to the end. So
// finding all, as of `a*b|a` in a run of a's, can be quadratic. This keeps a file's total linear,
// with rates that an emulated CPU can meet.
class TimeBudget {
 public:
  void allow_for_bytes(std::size_t count) { allowed_ += count * kPerByte; }

  void count_match() {
    allowed_ += kPerMatch;
    if (++matches_ % kMatchesPerLook == 0 && cpu_time() > allowed_) {
      throw Error(Code::kTooLarge,
                  "the pattern reads far past each match, which would take quadratic time; anchor "
                  "it, or bound its repetitions");
    }
  }

 private:
  static constexpr std::chrono::microseconds kPerByte{2};
  static constexpr std::chrono::microseconds kPerMatch{100};
  static constexpr int kMatchesPerLook = 64;

  static std::chrono::microseconds cpu_time() { return std::chrono::microseconds(std::clock()); }

  std::chrono::microseconds allowed_ = cpu_time() + std::chrono::seconds(2);
  std::int64_t matches_ = 0;
};

class Scan {
 public:
  Scan(const wire::FileRequest& request, HostStream& stream)
      : order_(&request.search()), stream_(&stream), pattern_(*order_), selection_(request) {}

  wire::Reply run(const std::string& root) {
    struct stat status{};
    check(::stat(root.c_str(), &status), "search ", quote(root));
    if (S_ISDIR(status.st_mode)) {
      tree::walk(
          root, {.visit = [this](const tree::Entry& entry) { return visit(entry); },
                 .unreadable = [this](const auto& path, const auto& error) { skip(path, error); }});
    } else {
      scan(tree::open_regular(AT_FDCWD, root.c_str(), root), root);
    }

    wire::Reply reply;
    *reply.mutable_scanned() = totals_;
    return reply;
  }

 private:
  Step visit(const tree::Entry& entry) {
    stream_->require_open();

    // What the kernel makes up can be endless, and is not what anyone searches for.
    const std::string_view name = entry.name;
    if (name == ".git" || name.starts_with(tree::kDraftPrefix) || entry.path == "/proc" ||
        entry.path == "/sys" || selection_.excludes(entry.relative)) {
      return Step::kSkip;
    }

    try {
      if (S_ISREG(entry.status.st_mode) && selection_.includes(entry.relative)) {
        scan(tree::open_regular(entry.folder, entry.name, entry.path, O_NOFOLLOW), entry.path);
      }
    } catch (const Error& error) {
      if (error.code() == Code::kCancelled) {
        throw;
      }
      skip(entry.path, error);
    }
    return totals_.truncated() && !order_->has_replacement() ? Step::kStop : Step::kEnter;
  }

  void skip(const std::string& path, const Error& error) {
    wire::Finding finding;
    finding.set_skipped_because(error.what());
    report(path, std::move(finding));
  }

  void report(const std::string& path, wire::Finding finding) {
    if (reported_ == order_->limit()) {
      totals_.set_truncated(true);
      return;
    }
    ++reported_;

    wire::Event event;
    finding.set_path(path);
    *event.mutable_finding() = std::move(finding);
    stream_->report(event);
  }

  // Nothing is said of a file before its end, since a NUL anywhere makes it binary.
  void scan(const Fd& file, const std::string& path) {
    const std::size_t wanted = order_->has_replacement() ? 1 : order_->limit() - reported_ + 1;
    std::vector<wire::Finding> matches;

    Passages passages(file.get(), pattern_.reading());
    for (std::int64_t line = 1; const auto passage = passages.next(); ++line) {
      stream_->require_open();
      find_matches(passage->text, line, wanted, matches);
    }
    if (passages.is_binary()) {
      totals_.set_binary_files(totals_.binary_files() + 1);
      return;
    }

    totals_.set_files(totals_.files() + 1);
    if (!order_->has_replacement()) {
      for (wire::Finding& match : matches) {
        report(path, std::move(match));
      }
    } else if (!matches.empty()) {
      rewrite(file, path);
    }
  }

  // The first in each line of `text`, whose own first line has the number `line`.
  void find_matches(std::string_view text, std::int64_t line, std::size_t wanted,
                    std::vector<wire::Finding>& matches) {
    std::size_t counted = 0;
    for (std::size_t from = 0; matches.size() < wanted && (from == 0 || from < text.size());) {
      stream_->require_open();
      const std::optional<std::string_view> match = pattern_.find(text, from);
      if (!match || (match->data() == text.end() && text.ends_with('\n'))) {
        return;
      }

      const auto begin = static_cast<std::size_t>(match->data() - text.data());
      const std::size_t line_begin = text.substr(0, begin).rfind('\n') + 1;
      const std::size_t last = std::max(begin + match->size(), begin + 1) - 1;
      const std::size_t line_end = std::min(text.find('\n', last), text.size());
      line += std::ranges::count(text.substr(counted, line_begin - counted), '\n');
      counted = line_begin;

      wire::Finding& finding = matches.emplace_back();
      finding.set_line(line);
      finding.set_column(static_cast<std::int64_t>(begin - line_begin) + 1);
      finding.set_text(
          std::string(excerpt(text.substr(line_begin, line_end - line_begin), begin - line_begin)));
      from = line_end + 1;
    }
  }

  void rewrite(const Fd& file, const std::string& path) {
    std::optional<tree::FileDraft> draft;
    if (!order_->dry_run()) {
      draft.emplace(path);
    }

    std::string text;
    const auto write_out = [&](std::size_t least) {
      if (text.size() >= least) {
        if (draft) {
          draft->append(text);
        }
        text.clear();
      }
    };

    wire::Finding change;
    TimeBudget budget;
    const std::function<void()> on_match = [&] {
      change.set_replacements(change.replacements() + 1);
      budget.count_match();
      stream_->require_open();
      write_out(kChunkSize);
    };

    Passages passages(file.get(), pattern_.reading());
    while (const auto passage = passages.next()) {
      budget.allow_for_bytes(passage->text.size());
      text += passage->before;
      pattern_.replace(*passage, text, on_match);
      text += passage->after;
      write_out(kChunkSize);
    }
    if (passages.is_binary()) {
      throw Error(Code::kConflict, concat(quote(path), " changed while it was being read"));
    }

    write_out(0);
    if (draft) {
      draft->commit();
    }
    totals_.set_replacements(totals_.replacements() + change.replacements());
    report(path, std::move(change));
  }

  const wire::FileRequest::Search* order_;
  HostStream* stream_;
  Pattern pattern_;
  Selection selection_;
  wire::Scanned totals_;
  std::uint32_t reported_ = 0;
};

}  // namespace

wire::Reply search_files(const wire::FileRequest& request, HostStream& stream) {
  return Scan(request, stream).run(request.path());
}

}  // namespace cloche::guest
