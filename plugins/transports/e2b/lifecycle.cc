// What becomes of a sandbox once it is there.
#include <cmath>

#include "cloche/api/usage.h"
#include "cloche/clock.h"
#include "plugins/transports/e2b/control.h"
#include "plugins/transports/e2b/errors.h"
#include "plugins/transports/e2b/labels.h"
#include "plugins/transports/e2b/leases.h"
#include "plugins/transports/e2b/network.h"
#include "plugins/transports/e2b/records.h"
#include "plugins/transports/e2b/site.h"

namespace cloche::e2b {
namespace {

// Times of one form compare as their texts do.
bool would_prolong(const api::Sandbox& sandbox, double ttl_seconds) {
  return sandbox.expires_at &&
         (ttl_seconds == 0 ||
          *sandbox.expires_at < rfc3339(now_ms() + std::llround(ttl_seconds * 1000)));
}

// Any call that works in it wakes it.
Task<> resume(const Box& box, ResumeRequest asked, double ttl_seconds) {
  if (!asked.memory) {
    throw_left_out("rebooting a paused sandbox");
  }
  refuse_if_given(asked.cpu_count, "resizing a paused sandbox");
  refuse_if_given(asked.memory_mb, "resizing a paused sandbox");

  co_await box.lease(ttl_seconds);
  co_await box.operate(api::usage::kGet, kNothing);
}

}  // namespace

Task<Answer> describe_sandbox(const Order& order) {
  const Box box = order.box();
  const api::Sandbox sandbox = co_await box.get();
  co_return Answer{.status = kOk, .json = encode(detail_of(sandbox, order.request.site))};
}

// One that has expired is not found, though removing it would succeed.
Task<Answer> kill_sandbox(const Order& order) {
  const Box box = order.box();
  co_await box.get();
  co_await box.remove();
  co_return Answer();
}

Task<Answer> set_timeout(const Order& order) {
  const auto asked = order.read<TimeoutRequest>();
  const Box box = order.box();
  const api::Sandbox sandbox = co_await box.get();

  const double ttl_seconds = co_await lease_for(asked.timeout, has_label(sandbox, kAutoPauseLabel));
  co_await box.lease(ttl_seconds);
  co_return Answer();
}

// An SDK takes any conflict to mean that the sandbox was paused already.
Task<Answer> pause_sandbox(const Order& order) {
  const Box box = order.box();
  const api::Sandbox sandbox = co_await box.get();
  if (is_paused(sandbox)) {
    throw Error(Code::kConflict, concat("sandbox ", sandbox.id, " is paused already"));
  }

  try {
    co_await call(api::sandboxes::kHibernate, box.address());
  } catch (const Error& error) {
    throw Error(error.code() == Code::kConflict ? Code::kNoCapacity : error.code(), error.what());
  }
  co_return Answer();
}

// It never shortens the lease of one that runs.
Task<Answer> connect_to_sandbox(const Order& order) {
  const auto asked = order.read<ResumeRequest>();
  const Box box = order.box();
  const api::Sandbox sandbox = co_await box.get();

  const double ttl_seconds = co_await lease_for(asked.timeout, has_label(sandbox, kAutoPauseLabel));
  if (is_paused(sandbox)) {
    co_await resume(box, asked, ttl_seconds);
  } else if (would_prolong(sandbox, ttl_seconds)) {
    co_await box.lease(ttl_seconds);
  }

  const api::Credentials own = co_await call(api::sandboxes::kGetToken, box.address());
  co_return Answer{.status = is_paused(sandbox) ? kCreated : kOk,
                   .json = encode(access_to(sandbox, own.token, order.request.site))};
}

Task<Answer> update_network(const Order& order) {
  const api::EgressCall change{
      .caller = order.caller,
      .id = order.id,
      .egress = egress_for(order.read<Network>(), order.request.site.config.internet)};
  co_await call(api::sandboxes::kSetEgress, change);
  co_return Answer();
}

}  // namespace cloche::e2b
