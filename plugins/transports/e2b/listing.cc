// Listing sandboxes. The core selects by metadata, and the other filters are applied here.
#include <algorithm>
#include <ctime>

#include "cloche/clock.h"
#include "plugins/transports/e2b/control.h"
#include "plugins/transports/e2b/pages.h"
#include "plugins/transports/e2b/records.h"
#include "plugins/transports/e2b/templates.h"

namespace cloche::e2b {
namespace {

// It is a query within the query, whose names and values the SDKs have encoded once more.
std::map<std::string, std::string> metadata_in(const Request& request) {
  const auto plain = [](std::string_view text) {
    return http::percent_decode(http::percent_decode(text));
  };

  const std::string query = request.parameter("metadata").value_or("");
  std::map<std::string, std::string> metadata;
  for (const std::string_view pair : split(query, "&")) {
    const std::size_t equals = pair.find('=');
    if (equals == std::string_view::npos) {
      throw Error(Code::kInvalidArgument, "\"metadata\" must be like name=value&other=value");
    }
    metadata[plain(pair.substr(0, equals))] = plain(pair.substr(equals + 1));
  }
  return metadata;
}

// Of RFC 3339's forms, the one that records have, so that the two compare as texts.
std::string normal_time(const std::string& given) {
  std::tm parts{};
  const char* rest = ::strptime(given.c_str(), "%Y-%m-%dT%H:%M:%S", &parts);

  std::string fraction;
  if (rest != nullptr && *rest == '.') {
    const std::string_view digits(rest + 1);
    fraction = digits.substr(0, digits.find_first_not_of("0123456789"));
    rest += 1 + fraction.size();
  }
  fraction.resize(3, '0');

  rest = rest == nullptr ? nullptr : ::strptime(rest, "%z", &parts);
  if (rest == nullptr || *rest != '\0') {
    throw Error(Code::kInvalidArgument,
                concat(quote(given), " is not a time like 2026-01-31T12:00:00Z"));
  }
  const std::int64_t offset = parts.tm_gmtoff;
  return rfc3339((::timegm(&parts) - offset) * 1000 + parse_integer(fraction).value_or(0));
}

// One SDK repeats the parameter, and another joins its values with commas.
std::vector<RunState> states_in(const Request& request) {
  std::vector<RunState> states;
  for (const auto& [name, value] : request.target.query) {
    if (name != "state") {
      continue;
    }
    for (const std::string_view state : split(value, ",")) {
      if (state != "running" && state != "paused") {
        throw Error(Code::kInvalidArgument, "a state is running or paused, not " + quote(state));
      }
      states.push_back(state == "running" ? RunState::kRunning : RunState::kPaused);
    }
  }
  return states;
}

class Filter {
 public:
  explicit Filter(const Request& request)
      : states_(states_in(request)),
        template_(without_default_tag(request.parameter("template").value_or(""))) {
    if (const std::optional<std::string> start = request.parameter("startedAfter")) {
      earliest_ = normal_time(*start);
    }
  }

  [[nodiscard]] bool passes(const SandboxDetail& sandbox) const {
    return (states_.empty() || std::ranges::count(states_, sandbox.state) > 0) &&
           (template_.empty() || template_ == without_default_tag(sandbox.template_id)) &&
           sandbox.started_at >= earliest_;
  }

 private:
  std::vector<RunState> states_;
  std::string template_;
  std::string earliest_;
};

Task<std::vector<SandboxDetail>> selected_by(const Order& order) {
  const Filter filter(order.request);
  const api::SelectCall selection{.caller = order.caller, .labels = metadata_in(order.request)};
  const std::vector<api::Sandbox> sandboxes = co_await list_all(selection);

  std::vector<SandboxDetail> selected;
  for (const api::Sandbox& sandbox : sandboxes) {
    if (SandboxDetail detail = detail_of(sandbox, order.request.site); filter.passes(detail)) {
      selected.push_back(std::move(detail));
    }
  }
  co_return selected;
}

}  // namespace

Task<Answer> list_sandboxes(const Order& order) {
  const std::vector<SandboxDetail> sandboxes = co_await selected_by(order);
  Pages pages;
  for (const SandboxDetail& sandbox : sandboxes) {
    pages.add(sandbox.started_at, sandbox.sandbox_id, encode(sandbox));
  }
  co_return pages.page_for(order.request);
}

// The older route, which has no pages.
Task<Answer> list_running_sandboxes(const Order& order) {
  std::vector<SandboxDetail> sandboxes = co_await selected_by(order);
  std::erase_if(sandboxes,
                [](const SandboxDetail& sandbox) { return sandbox.state != RunState::kRunning; });
  co_return Answer{.status = kOk, .json = encode(sandboxes)};
}

}  // namespace cloche::e2b
