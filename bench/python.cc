// The suite `python`: scripts and cells through `cloche mcp`, against bwrap and `uv run --script`.
#include <fcntl.h>
#include <unistd.h>

#include <thread>

#include "bench/mcp_server.h"
#include "bench/scenarios.h"
#include "bench/scratch.h"
#include "bench/spawn.h"
#include "bench/test_node.h"

namespace cloche::bench {
namespace {

constexpr const char* kPythonBackend = "namespace";
constexpr int kCallsPerRound = 4;
constexpr int kCellsPerRound = 20;
constexpr int kInARow = 200;

// Long enough for the next interpreter to be started, and the last sandbox to be freed.
constexpr auto kScriptPause = std::chrono::milliseconds(150);

constexpr std::string_view kPlain = "print(1)\n";
constexpr std::string_view kDependent =
    "# /// script\n# dependencies = [\"packaging\"]\n# ///\nimport packaging.version\nprint(1)\n";

// The image's uv, with the host's Python and the least of sandboxes.
class BareUv {
 public:
  BareUv() {
    TestNode node(kPythonBackend, R"({"pools": []})");
    const Fd program = open_file(folder_ / "uv", O_WRONLY | O_CREAT, 0700);
    Client(node.address())
        .download(decode<api::Sandbox>(node.create()).id, api::routes::kReadFile,
                  {.path = "/usr/local/bin/uv"}, [&program](const Source& source) {
                    for (std::string_view piece; !(piece = source()).empty();) {
                      write_blocking(program.get(), piece);
                    }
                  });
  }

  // Runs it once with the host's settings and network, for its dependencies. Returns the command
  // that runs it again.
  [[nodiscard]] std::vector<std::string> prepare(const char* name, std::string_view script) const {
    replace_file(folder_ / name, script);

    const std::string folder = folder_ / "";
    std::vector<std::string> argv{find_program("bwrap").value_or("bwrap"), "--unshare-all",
                                  "--share-net"};
    argv.insert(argv.end(), {"--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc"});
    argv.insert(argv.end(), {"--bind", folder, folder, "--setenv", "TMPDIR", folder});
    argv.insert(argv.end(), {folder_ / "uv", "run", "--quiet", "--no-config",
                             "--python=/usr/bin/python3", concat("--cache-dir=", folder, "cache")});
    for (const char* setting : {"UV_DEFAULT_INDEX", "UV_INDEX_URL", "PIP_INDEX_URL"}) {
      if (const std::optional<std::string> index = variable(setting)) {
        argv.push_back("--default-index=" + *index);
        break;
      }
    }
    argv.insert(argv.end(), {"--script", folder_ / name});

    if (Process({.argv = argv, .fds = {-1, -1, STDERR_FILENO}}).wait() != 0) {
      throw Error(Code::kInternal, "the baseline `uv run` failed; the lines above say why");
    }
    argv.insert(argv.end() - 2, "--offline");
    return argv;
  }

 private:
  Scratch folder_;
};

void require(const std::string& reply, std::string_view part) {
  if (reply.find(part) == std::string::npos) {
    throw Error(Code::kInternal, "a tool gave a wrong result: " + reply);
  }
}

void execute(const McpServer& server, std::string_view script) {
  const std::string arguments = concat(R"({"script": )", encode(std::string(script)), "}");
  require(server.call("execute_python", arguments), R"("stdout":"1\n")");
}

void add_one_and_one(const McpServer& server) {
  require(server.call("run_python_cell", R"({"code": "1+1"})"), R"("text":"2")");
}

template <class Work>
void time_after_pauses(Series& series, Work work) {
  repeat(kCallsPerRound, [&] {
    std::this_thread::sleep_for(kScriptPause);
    series.time(work);
  });
}

void measure(int rounds, Report& report) {
  const BareUv uv;
  const std::vector<std::string> plain_uv = uv.prepare("plain.py", kPlain);
  const std::vector<std::string> dependent_uv = uv.prepare("dependent.py", kDependent);

  const McpServer server(kPythonBackend);
  execute(server, kPlain);
  execute(server, kDependent);
  add_one_and_one(server);

  Series bare_plain{.name = "bwrap + uv run"};
  Series bare_dependent{.name = "bwrap + uv run, the same script"};
  Series plain{.name = "print(1), pool warm"};
  Series dependent{.name = "script with cached dependencies"};
  Series cell{.name = "cell 1+1"};
  repeat(rounds, [&] {
    time_after_pauses(bare_plain, [&] { spawn_and_wait(plain_uv); });
    time_after_pauses(plain, [&] { execute(server, kPlain); });
    time_after_pauses(bare_dependent, [&] { spawn_and_wait(dependent_uv); });
    time_after_pauses(dependent, [&] { execute(server, kDependent); });
    std::this_thread::sleep_for(kScriptPause);
    repeat(kCellsPerRound, [&] { cell.time([&] { add_one_and_one(server); }); });
  });

  // A sample is a whole row, since a p50 of single calls would hide those that waited.
  Series bare_row{.name = "bwrap + uv run, as many"};
  Series row{.name = concat("print(1), ", kInARow, " in a row")};
  repeat((rounds + 2) / 3, [&] {
    std::this_thread::sleep_for(kScriptPause);
    bare_row.time([&] { repeat(kInARow, [&] { spawn_and_wait(plain_uv); }); });
    row.time([&] { repeat(kInARow, [&] { execute(server, kPlain); }); });
  });

  report.results.push_back(compare(kPythonBackend, plain, &bare_plain, 0.15));
  report.results.push_back(compare(kPythonBackend, row, &bare_row, 1));
  report.results.push_back(compare(kPythonBackend, dependent, &bare_dependent, 1));
  report.results.push_back(compare(kPythonBackend, cell, &bare_plain, 0.05));
}

}  // namespace

void measure_python(const std::string& backend, Plan plan, Report& report) {
  // In an emulated VM, it would measure the emulation of Python.
  if (backend == kPythonBackend) {
    measure(plan.rounds, report);
  }
}

}  // namespace cloche::bench
