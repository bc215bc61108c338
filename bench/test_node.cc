#include "bench/test_node.h"

#include <unistd.h>

#include <csignal>
#include <mutex>
#include <set>
#include <thread>

#include "bench/memory.h"
#include "sdk/cpp/interruption.h"

namespace cloche::bench {
namespace {

std::mutex running_mutex;
std::set<const LocalNode*> running;

// A member of a cluster reserves each sandbox's memory, and these use next to none of theirs.
constexpr const char* kLimits = R"({"max_memory_mb": 1048576, "max_sandboxes": 4096})";

constexpr const char* kExecTrue = R"({"argv":["true"]})";

Labels own_labels() {
  return {{"owner", "bench"}};
}

std::string config_for(std::string pool_settings, std::map<std::string, RawJson> settings) {
  settings["microvm"].text = R"({"vmm": "qemu"})";  // As the baselines have.
  settings["pool"].text = std::move(pool_settings);
  return concat(R"({"log_level": "notice", "limits": )", kLimits, R"(, "plugins": )",
                encode(settings), "}");
}

NodeCommand command_for(const Fd& config) {
  return {.support_dir = this_program().parent_path(),
          .mode = "serve",
          .config_file = concat("/proc/", ::getpid(), "/fd/", config.get()),
          .overrides = {{"http", {R"({"listen": "127.0.0.1:0"})"}}}};
}

}  // namespace

void TestNode::clean_up_on_interruption() {
  on_interruption([] {
    const std::scoped_lock lock(running_mutex);
    for (const LocalNode* node : running) {
      Client(node->address()).remove_selected(own_labels());
    }
    for (const LocalNode* node : running) {
      ::kill(node->pid(), SIGTERM);
    }
  });
}

TestNode::TestNode(const std::string& backend, std::string pool_settings,
                   std::map<std::string, RawJson> more_settings)
    : config_(make_memory_file("config",
                               config_for(std::move(pool_settings), std::move(more_settings)))),
      node_(command_for(config_)),
      connection_(node_.address()),
      create_body_(encode(api::SandboxSpec{.backend = backend, .labels = own_labels()})) {
  const std::scoped_lock lock(running_mutex);
  running.insert(&node_);
}

TestNode::~TestNode() {
  yield_to_interruption();
  try {
    delete_all();
  } catch (const Error& error) {
    std::fprintf(stderr, "cloche: %s\n", error.what());
  }
  const std::scoped_lock lock(running_mutex);
  running.erase(&node_);
}

void TestNode::check_health() {
  connection_.request("GET", "/healthz");
}

std::string TestNode::create() {
  yield_to_interruption();
  return connection_.request("POST", "/v1/sandboxes", create_body_);
}

void TestNode::get(const std::string& id) {
  connection_.request("GET", "/v1/sandboxes/" + id);
}

std::string TestNode::exec_true(const std::string& id) {
  return connection_.request("POST", concat("/v1/sandboxes/", id, "/exec"), kExecTrue);
}

void TestNode::remove(const std::string& id) {
  connection_.request("DELETE", "/v1/sandboxes/" + id);
}

void TestNode::live_once() const {
  yield_to_interruption();
  ClientConnection own(address());
  const std::string created = own.request("POST", "/v1/sandboxes", create_body_);
  const std::string path = "/v1/sandboxes/" + decode<api::Sandbox>(created).id;
  require_success(own.request("POST", path + "/exec", kExecTrue));
  own.request("DELETE", path);
}

void TestNode::delete_all() {
  const ClientOptions options{.on_incomplete = [](const std::string& /*stopped_already*/) {}};
  Client(node_.address(), options).remove_selected(own_labels());
}

void TestNode::wait_until_pool_is_full() {
  while (true) {
    const std::vector<api::PoolStatus> pools =
        decode<api::Info>(connection_.request("GET", "/v1/info")).pools;
    if (pools.empty() || pools[0].error) {
      throw Error(Code::kUnsupported,
                  pools.empty() ? "the node has no pool" : pools[0].error.value_or(""));
    }
    if (pools[0].warm >= pools[0].target) {
      return;
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(50));  // The API has no event for it.
  }
}

std::vector<std::vector<pid_t>> TestNode::machines() const {
  std::vector<std::vector<pid_t>> machines;
  for (const pid_t keeper : children_of(node_.pid())) {
    machines.push_back(family_of(keeper));
  }
  return machines;
}

api::Sandbox count_miss(Series& series, const std::string& created) {
  auto sandbox = decode<api::Sandbox>(created);
  series.pool_misses =
      series.pool_misses.value_or(0) + (sandbox.source == api::Source::kWarm ? 0 : 1);
  return sandbox;
}

void note_accelerator(Report& report, const api::Sandbox& sandbox) {
  if (sandbox.backend == "microvm") {
    report.accelerator =
        concat(sandbox.isolation == api::Isolation::kKvm ? "KVM" : "TCG (emulation)", ", over ",
               sandbox.transport.value_or(""));
  }
}

void require_success(const std::string& result) {
  if (decode<api::CommandResult>(result).exit_code != 0) {
    throw Error(Code::kInternal, "`true` failed in the sandbox: " + result);
  }
}

}  // namespace cloche::bench
