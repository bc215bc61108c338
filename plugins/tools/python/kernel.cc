#include "plugins/tools/python/kernel.h"

#include <array>
#include <cmath>

#include "cloche/api/ports.h"
#include "cloche/stream.h"
#include "plugins/tools/python/runner.h"

namespace cloche::python {
namespace {

constexpr std::int64_t kKernelPort = 61081;
constexpr double kStartSeconds = 120;

// The kernel interrupts a cell at its timeout, and kills it some seconds later.
constexpr auto kTimeoutGrace = std::chrono::seconds(30);

constexpr std::size_t kMaxDisplays = 32;
constexpr std::size_t kMaxDisplayBytes = std::size_t{8} << 20;

class Conversation {
 public:
  Conversation(CellOrder order, tools::Output& output)
      : order_(std::move(order)), output_(&output) {}

  Task<std::optional<CellRecord>> hold(const tools::Box& box) {
    Fds theirs;
    stream_ = open_channel(theirs);
    started_ = open_channel(theirs);

    const api::Port port{.port = kKernelPort};
    Task<> connection =
        quietly(discard(box.operate(api::ports::kConnect, port, std::move(theirs))));
    co_await guarded(talk(), all_of(std::move(connection), give_up_in_time()));
    co_return connected_ ? std::optional(std::move(record_)) : std::nullopt;
  }

 private:
  Task<> talk() {
    std::array<char, 1> sign{};
    connected_ = co_await read_exactly(started_.get(), sign);
    if (!connected_) {
      co_return;
    }

    const std::string request = encode(order_);
    co_await write_all(stream_.get(), request, "\n");

    LineReader reader(stream_.get());
    for (auto line = co_await reader.next(); line; line = co_await reader.next()) {
      if (take(decode<CellEvent>(*line), line->size())) {
        co_return;
      }
    }
    record_.end.lost = "its kernel was killed, or the sandbox ended";
  }

  // True at the end of the cell.
  bool take(CellEvent event, std::size_t size) {
    if (event.began && !began_at_) {
      began_at_ = Clock::now();
      began_.notify();
    }
    if (event.restarted) {
      record_.restarted = std::move(event.restarted);
    }
    output_->add_output(event.output.value_or(""));
    output_->add_error_output(event.error_output.value_or(""));

    if (event.display) {
      display_bytes_ += size;
      if (record_.displays.size() < kMaxDisplays && display_bytes_ <= kMaxDisplayBytes) {
        record_.displays.push_back(std::move(*event.display));
      } else {
        ++record_.displays_dropped;
      }
    }

    if (event.end) {
      const Clock::time_point now = Clock::now();
      const std::chrono::duration<double, std::micro> elapsed = now - began_at_.value_or(now);
      record_.duration_ms = std::round(elapsed.count()) / 1000;
      record_.end = std::move(*event.end);
    }
    return event.end.has_value();
  }

  // Cells take turns, and the wait for one's own does not count.
  Task<> give_up_in_time() {
    constexpr auto kTurnLimit = std::chrono::hours(1);
    if (!began_at_) {
      co_await within(kTurnLimit, "an earlier cell has run for an hour; cancel it", began_.wait());
    }
    co_await sleep_for(seconds(order_.timeout_seconds) + kTimeoutGrace);
    throw Error(Code::kInternal, "the cell did not end at its timeout; delete the sandbox");
  }

  CellOrder order_;
  tools::Output* output_;
  Fd stream_;
  Fd started_;
  bool connected_ = false;
  std::optional<Clock::time_point> began_at_;
  Signal began_;
  std::size_t display_bytes_ = 0;
  CellRecord record_;
};

}  // namespace

Task<std::optional<CellRecord>> run_cell(const tools::Box& box, CellOrder order,
                                         tools::Output& output) {
  Conversation conversation(std::move(order), output);
  co_return co_await conversation.hold(box);
}

Task<> start_kernel(const tools::Box& box, std::string interpreter, std::string output_folder) {
  const api::Command command{
      .argv = {std::move(interpreter), concat(kModuleFolder, "/cloche_kernel.py"),
               concat(kKernelPort), std::move(output_folder)},
      .timeout_seconds = kStartSeconds};
  const api::CommandResult result = co_await box.operate(api::commands::kExec, command);
  if (result.exit_code != 0) {
    std::string complaint;
    append_to_tail(complaint, result.error_output, kComplaintBytes);
    throw start_failure(result.exit_code, complaint);
  }
}

}  // namespace cloche::python
