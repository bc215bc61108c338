// A node under measurement: a real `serve`, with its database, on loopback TCP, and one kept-alive
// connection to it.
#pragma once

#include <string>
#include <vector>

#include "bench/report.h"
#include "sdk/cpp/connection.h"
#include "sdk/cpp/local_node.h"

namespace cloche::bench {

class TestNode {
 public:
  // Call once, first: its sandboxes would outlive an interrupted benchmark.
  static void clean_up_on_interruption();

  // `pool_settings` is the JSON for the pool plugin.
  TestNode(const std::string& backend, std::string pool_settings,
           std::map<std::string, RawJson> more_settings = {});
  TestNode(const TestNode&) = delete;
  TestNode& operator=(const TestNode&) = delete;
  ~TestNode();

  // These do no more than a client must, since they are what is timed. create() returns JSON.
  void check_health();
  std::string create();
  void get(const std::string& id);
  std::string exec_true(const std::string& id);
  void remove(const std::string& id);

  // Creates one, runs `true` and deletes it, on a connection of its own, from any thread.
  void live_once() const;

  void delete_all();
  void wait_until_pool_is_full();

  [[nodiscard]] const NodeAddress& address() const { return connection_.address(); }

  // Its main thread, which is its event loop.
  [[nodiscard]] pid_t pid() const { return node_.pid(); }

  // The processes of each machine.
  [[nodiscard]] std::vector<std::vector<pid_t>> machines() const;

 private:
  Fd config_;
  LocalNode node_;
  ClientConnection connection_;
  std::string create_body_;
};

// Takes the reply to a create.
api::Sandbox count_miss(Series& series, const std::string& created);

// Does nothing for a sandbox that is no VM.
void note_accelerator(Report& report, const api::Sandbox& sandbox);

// Takes the reply to an exec.
void require_success(const std::string& result);

}  // namespace cloche::bench
