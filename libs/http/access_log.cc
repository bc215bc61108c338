#include "libs/http/access_log.h"

#include <algorithm>
#include <cmath>

#include "cloche/host.h"
#include "cloche/json_writer.h"
#include "cloche/random.h"

namespace cloche::http {
namespace {

// What logs commonly say of a client that left before it had an answer.
constexpr int kClientLeft = 499;

bool is_fit_id(std::string_view id) {
  return !id.empty() && id.size() <= kMaxRequestIdBytes &&
         std::ranges::all_of(id, [](char one) { return one > ' ' && one <= '~'; });
}

// A count is enough to tell them apart, and spares each request a system call.
std::string new_id() {
  static const std::string kSeries = random_name();
  static std::uint64_t count = 0;
  return concat(kSeries, "-", ++count);
}

}  // namespace

AccessLog::AccessLog(Exchange& exchange) : record_(&exchange.access.emplace()) {
  std::string asked = exchange.request().field("x-request-id").value_or("");
  record_->request_id = is_fit_id(asked) ? std::move(asked) : new_id();
}

void log_access(const Exchange& exchange) {
  if (!exchange.access) {
    return;
  }

  // A query may hold a signature, or the name of somebody's file.
  const Head& head = exchange.request();
  const std::string_view path = std::string_view(head.target).substr(0, head.target.find('?'));
  const int status = exchange.status() == 0 ? kClientLeft : exchange.status();
  const std::chrono::duration<double, std::micro> taken = Clock::now() - exchange.access->start;

  JsonWriter fields;
  const auto add = [&fields](std::string_view name, std::string_view text) {
    fields.plain_key(name);
    fields.string(text);
  };
  fields.open('{');
  add("request_id", exchange.access->request_id);
  if (exchange.access->tenant) {
    add("tenant", *exchange.access->tenant);
  }
  add("method", head.method);
  add("path", path);
  fields.plain_key("status");
  fields.integer(status);
  fields.plain_key("duration_ms");
  fields.number(std::round(taken.count()) / 1000);
  fields.close('}');
  log_fields(CLOCHE_LOG_INFO, "request", fields.take());
}

}  // namespace cloche::http
