#include "cloche/tools/output.h"

#include <algorithm>
#include <cmath>

#include "cloche/stream.h"
#include "cloche/tools/box.h"

namespace cloche::tools {

void Output::add_output(std::string_view bytes) {
  output_.append(bytes);
  progress_->report(bytes);
}

void Output::add_error_output(std::string_view bytes) {
  errors_.append(bytes);
  progress_->report(bytes);
}

Task<> Output::read_from(int output, int error_output) {
  return all_of(read_stream(output, &Output::add_output),
                read_stream(error_output, &Output::add_error_output));
}

Task<> Output::read_stream(int source, void (Output::*add)(std::string_view)) {
  StreamBuffer buffer;
  for (auto piece = co_await buffer.read(source); !piece.empty();
       piece = co_await buffer.read(source)) {
    (this->*add)(piece);
  }
}

std::string section(std::string_view name, std::string_view text) {
  return text.empty() ? "" : concat("--- ", name, " ---\n", text, "\n");
}

std::string describe(const api::CommandResult& result) {
  return concat(section("stdout", result.output), section("stderr", result.error_output),
                "--- exit_code: ", result.exit_code, " ---\n",
                "--- duration_ms: ", std::llround(result.duration_ms), " ---",
                result.outcome == api::Outcome::kTimedOut ? "\n--- timed_out: true ---" : "");
}

std::string timeout_remedy(const Run& run, double timeout_seconds) {
  const double most = run.context.limits.max_timeout_seconds;
  return concat(
      "It was stopped after ", encode(timeout_seconds), " s. ",
      timeout_seconds < most
          ? concat("Give a larger timeout_seconds, up to ", encode(most), ".")
          : "That is the most that the operator allows (--max-timeout), so split the work.");
}

std::optional<std::string> remedy_for(api::Outcome outcome, const Run& run,
                                      double timeout_seconds) {
  if (outcome == api::Outcome::kOutOfMemory) {
    return "It ran out of memory, and was killed. Use less, or ask the operator for more "
           "(--memory).";
  }
  if (outcome == api::Outcome::kTimedOut) {
    return timeout_remedy(run, timeout_seconds);
  }
  return std::nullopt;
}

Task<std::vector<std::string>> describe_denials(const Box& box, std::vector<api::Denial> earlier) {
  constexpr std::size_t kMostNamed = 5;

  // The sandbox may have expired as its command ended.
  std::vector<api::Denial> denials;
  co_await quietly(keep(box.denials(), denials));

  std::vector<std::string> notes;
  for (const api::Denial& denial : denials) {
    if (notes.size() < kMostNamed && std::ranges::count(earlier, denial) == 0) {
      const std::string remedy =
          concat(" Only the operator can allow it, with --allow-host ", denial.host, ".");
      notes.push_back(concat("The sandbox was denied ", denial.host, ":", denial.port, ": ",
                             denial.reason, ".", denial.unlisted ? remedy : ""));
    }
  }
  co_return notes;
}

}  // namespace cloche::tools
