// The suite `start` for containers, against the engine's own command line.
#include <unistd.h>

#include "bench/scenarios.h"
#include "bench/spawn.h"
#include "bench/test_node.h"
#include "libs/engine/engine.h"

namespace cloche::bench {
namespace {

constexpr int kContainerBurst = 4;
constexpr int kContainerExecsPerRound = 20;

// Through the node's engine, so that both have the same storage and runtime.
std::vector<std::string> engine_command(std::vector<std::string> arguments) {
  const std::string url = concat("unix://", engine::Engine::find(std::nullopt).socket());
  if (const auto podman = find_program("podman")) {
    arguments.insert(arguments.begin(), {*podman, "--url", url});
  } else if (const auto docker = find_program("docker")) {
    arguments.insert(arguments.begin(), {*docker, "--host", url});
  } else {
    throw Error(Code::kUnsupported, "the baseline needs the program podman or docker");
  }
  return arguments;
}

std::string engine_image_of(const api::Sandbox& sandbox) {
  const Fd output = make_memory_file("images", "");
  const std::string filter = "--filter=label=cloche.image=" + sandbox.image_digest.value_or("");
  Process({.argv = engine_command({"images", "--quiet", filter}), .fds = {-1, output.get()}})
      .wait();

  ::lseek(output.get(), 0, SEEK_SET);
  const std::string ids = read_to_end(output.get());
  return ids.substr(0, ids.find('\n'));
}

}  // namespace

void measure_containers(Plan plan, Report& report) {
  const std::string backend = "container";
  TestNode node(backend, concat(R"({"pools": [{"backend": "container", "warm": )",
                                2 * kContainerBurst, "}]}"));
  const std::string image = engine_image_of(decode<api::Sandbox>(node.create()));
  const std::vector<std::string> run =
      engine_command({"run", "--rm", "--network=none", image, "true"});

  Series bare{.name = concat(Path(run[0]).filename(), " run --rm")};
  Series create_and_exec{.name = "warm create + exec true"};
  Series exec{.name = "exec true"};
  repeat(plan.rounds, [&] {
    node.delete_all();
    node.wait_until_pool_is_full();
    repeat(kContainerBurst, [&] { bare.time([&] { spawn_and_wait(run); }); });

    std::string id;
    std::string reply;
    repeat(kContainerBurst, [&] {
      create_and_exec.time([&] {
        id = count_miss(create_and_exec, node.create()).id;
        reply = node.exec_true(id);
      });
      require_success(reply);
    });

    node.wait_until_pool_is_full();
    repeat(kContainerExecsPerRound, [&] { exec.time([&] { node.exec_true(id); }); });
  });

  report.results.push_back(compare(backend, create_and_exec, &bare, 0.05));
  report.results.push_back(compare(backend, exec, nullptr, std::nullopt));
}

}  // namespace cloche::bench
