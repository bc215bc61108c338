#include "guest/daemon/jobs/shell_script.h"

#include "cloche/text.h"

namespace cloche::guest::shell_script {
namespace {

std::string marker(std::uint64_t number) {
  return concat("cloche-report-", number, "=");
}

// A backslash keeps aliases off a word, and `command` keeps functions off the next. The function
// passes the status on, so that the next command finds it in $?.
std::string define_report() {
  return R"(__cloche_report() { __cloche_busy=; \command echo "$1$2"; \return "$2"; })";
}

// Under `set -e`, a last line such as `false && true` is no failure, but the status that sourcing
// passes on would be one. So bash switches the option off from the file's end to the next command.
constexpr std::string_view kSuspendErrorExit =
    R"(\command trap '{ case ${BASH_SOURCE-}:${__cloche_busy-}:$- in :1:*e*) )"
    R"(\set +e; __cloche_e=1;; esac; } 2>/dev/null' RETURN || :; )"
    R"(case ${__cloche_e-} in 1) __cloche_e=; \set -e;; esac; )";

}  // namespace

std::vector<std::string> arguments(const char* shell) {
  if (std::string_view(shell).ends_with("bash")) {
    return {shell, "--norc", "--noediting", "+H", "+o", "history", "-i"};
  }
  return {shell, "-i"};
}

// All that a command could have undone is set up anew. "&& :" keeps `set -e` from acting on a
// status that is only being passed on.
std::string run(const Path& folder, std::uint64_t number) {
  return concat(R"(__cloche_status=$?; )", define_report(), "; ", kSuspendErrorExit,
                R"(\trap 'case ${__cloche_busy-} in 1) __cloche_busy=; \trap - INT; )",
                R"(\command kill -INT $$;; esac' URG; )",
                R"(__cloche_begin() { __cloche_busy=1; \return "$1"; }; )",
                R"(__cloche_begin "$__cloche_status" && :; \. )", folder / kCommandFile,
                " </dev/null >", folder / kOutputFile, " 2>", folder / kErrorsFile, "\n",
                ask_for_report(number));
}

std::string ask_for_report(std::uint64_t number) {
  return concat("__cloche_report ", marker(number), R"( "$?" && :)", "\n");
}

std::optional<int> find_report(std::string_view output, std::uint64_t number) {
  const std::string wanted = marker(number);
  const std::size_t begin = output.find(wanted);
  const std::size_t end = output.find('\n', begin);
  if (end == std::string_view::npos) {
    return std::nullopt;
  }
  output = output.substr(0, end).substr(begin + wanted.size());
  return static_cast<int>(parse_integer(output).value_or(1));
}

}  // namespace cloche::guest::shell_script
