// E2B's API for sandboxes, which takes the API key.
#pragma once

#include <string>

#include "libs/http/access_log.h"
#include "plugins/transports/e2b/control.schema.h"
#include "plugins/transports/e2b/request.h"

namespace cloche::e2b {

// A request whose sender is known, and whose body has been read.
struct Order {
  Request& request;
  api::Caller caller;
  std::string id;  // The segment of the path that names a sandbox or a snapshot.
  std::string body;

  [[nodiscard]] Box box() const { return {caller, id}; }

  template <class T>
  [[nodiscard]] T read() const {
    return decode<T>(body.empty() ? "{}" : body);
  }
};

struct Answer {
  int status = http::kNoContent;
  std::string json;
  http::Fields fields;
};

Task<> serve_control(http::Exchange& exchange, Site& site, http::AccessLog& access);

// creation.cc
Task<Answer> create_sandbox(const Order& order);
Task<Answer> fork_sandbox(const Order& order);

// lifecycle.cc
Task<Answer> describe_sandbox(const Order& order);
Task<Answer> kill_sandbox(const Order& order);
Task<Answer> set_timeout(const Order& order);
Task<Answer> pause_sandbox(const Order& order);
Task<Answer> connect_to_sandbox(const Order& order);
Task<Answer> update_network(const Order& order);

// listing.cc
Task<Answer> list_sandboxes(const Order& order);
Task<Answer> list_running_sandboxes(const Order& order);

// metrics.cc
Task<Answer> measure_sandbox(const Order& order);

// snapshots.cc
Task<Answer> create_snapshot(const Order& order);
Task<Answer> list_snapshots(const Order& order);
Task<Answer> delete_snapshot(const Order& order);

}  // namespace cloche::e2b
