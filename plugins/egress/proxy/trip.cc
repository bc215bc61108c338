#include "plugins/egress/proxy/trip.h"

#include <algorithm>

#include "cloche/clock.h"

namespace cloche::egress {
namespace {

constexpr std::size_t kMaxLoggedPath = 1024;

}  // namespace

Trip::Trip(Sandbox& sandbox, const net::Endpoint& target, std::optional<std::string> method,
           std::optional<std::string> path)
    : sandbox_(&sandbox),
      target_(target),
      line_{.time = rfc3339(now_ms()),
            .sandbox = sandbox.subject().id,
            .tenant = sandbox.subject().tenant,
            .host = target.host,
            .port = target.port,
            .method = std::move(method),
            .path = std::move(path),
            .verdict = api::Ruling::kDeny,
            .rule = "it ended before it was decided"} {}

Trip::~Trip() {
  for (std::optional<std::string>* text : {&line_.method, &line_.path}) {
    if (*text && (*text)->size() > kMaxLoggedPath) {
      (*text)->erase(kMaxLoggedPath);
    }
  }
  sandbox_->services().audit.write(encode(line_) + "\n");
}

// A policy may take long, and only a decision under the present rules counts.
Task<> Trip::authorize() {
  api::Decision decision;
  do {
    version_ = sandbox_->version();
    decision = co_await sandbox_->services().judge.decide(question());
  } while (version_ != sandbox_->version());

  unlisted_ = decision.verdict == api::Ruling::kAbstain;
  if (decision.verdict != api::Ruling::kAllow) {
    throw Error(Code::kPermissionDenied, unlisted_ ? "no rule allows it" : decision.reason);
  }

  line_.verdict = api::Ruling::kAllow;
  line_.rule = decision.reason;
  secrets_ = sandbox_->services().secrets.bound_to(question());
  needs_inspection_ = !line_.method && (decision.inspect || !secrets_.empty());
}

Task<> Trip::watch_rules() {
  while (true) {
    co_await sandbox_->await_change_from(version_);
    const std::vector<const Binding*> used = secrets_;
    const bool was_inspected = needs_inspection_ || line_.inspected;
    try {
      co_await authorize();
    } catch (const Error& error) {
      throw Error(error.code(), concat("the rules changed, and ", error.what()));
    }

    const auto is_kept = [this](const Binding* one) {
      return std::ranges::count(secrets_, one) > 0;
    };
    if (line_.method && !std::ranges::all_of(used, is_kept)) {
      throw Error(Code::kPermissionDenied, "the rules changed, and its secret was taken away");
    }
    if (needs_inspection_ && !was_inspected) {
      throw Error(Code::kConflict, "the rules changed, and its requests must now be read");
    }
  }
}

bool Trip::goes_to_keeper_of_secret() const {
  const api::Question connection{
      .sandbox = sandbox_->subject(), .host = target_.host, .port = target_.port};
  return !sandbox_->services().secrets.bound_to(connection).empty();
}

Error Trip::fail(const Error& error) {
  if (error.code() == Code::kCancelled) {
    return error;
  }

  const std::string what =
      line_.method ? concat(*line_.method, " ", target_.text(),
                            printable(line_.path.value_or("").substr(0, kMaxLoggedPath)))
                   : target_.text();
  const bool is_malformed =
      error.code() == Code::kInvalidArgument && line_.verdict == api::Ruling::kDeny;
  if (error.code() != Code::kPermissionDenied && !is_malformed) {
    line_.error = error.what();
    return {Code::kInternal, concat("Cloche cannot reach ", target_.text(), ": ", error.what())};
  }

  line_.verdict = api::Ruling::kDeny;
  line_.rule = error.what();
  sandbox_->note_denial({.host = target_.host,
                         .port = target_.port,
                         .reason = error.what(),
                         .count = 1,
                         .unlisted = unlisted_});

  const std::string remedy = concat("; to allow it, give the sandbox --allow-host ", target_.host,
                                    ", or add the host to its egress.allow");
  return {error.code(),
          concat("Cloche denied ", what, ": ", error.what(), unlisted_ ? remedy : "")};
}

api::Question Trip::question() const {
  return {.sandbox = sandbox_->subject(),
          .host = target_.host,
          .port = target_.port,
          .method = line_.method,
          .path = line_.path};
}

}  // namespace cloche::egress
