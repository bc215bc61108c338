// What a program prints, within the operator's limit, and how a model is told of its end.
#pragma once

#include <string>
#include <string_view>

#include "cloche/api/common.h"
#include "cloche/clipped_text.h"
#include "cloche/tools/tool_plugin.h"

namespace cloche::tools {

class Box;

// All of it is reported as progress too.
class Output {
 public:
  explicit Output(Run& run) : Output(run, run.context.limits.max_output_bytes) {}
  Output(Run& run, std::size_t limit) : progress_(&run.progress), output_(limit), errors_(limit) {}

  void add_output(std::string_view bytes);
  void add_error_output(std::string_view bytes);

  // Reads both streams to their ends.
  Task<> read_from(int output, int error_output);

  // For a struct with `output`, `error_output` and `truncated`.
  template <class Result>
  void fill(Result& result) const {
    result.output = output_.text();
    result.error_output = errors_.text();
    result.truncated = output_.is_clipped() || errors_.is_clipped();
  }

 private:
  Task<> read_stream(int source, void (Output::*add)(std::string_view));

  Progress* progress_;
  ClippedText output_;
  ClippedText errors_;
};

// "--- NAME ---", and the text on the lines after it. Empty if the text is.
std::string section(std::string_view name, std::string_view text);

// The sections stdout, stderr, exit_code, duration_ms and timed_out.
std::string describe(const api::CommandResult& result);

std::string timeout_remedy(const Run& run, double timeout_seconds);

// Nothing if the program ended by itself.
std::optional<std::string> remedy_for(api::Outcome outcome, const Run& run, double timeout_seconds);

// A note for each place that the sandbox's egress has refused since it gave `earlier`.
Task<std::vector<std::string>> describe_denials(const Box& box, std::vector<api::Denial> earlier);

}  // namespace cloche::tools
