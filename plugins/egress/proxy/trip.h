// One connection or request that a sandbox asks for, from its decision to its line in the audit
// log.
#pragma once

#include "plugins/egress/proxy/sandbox.h"

namespace cloche::egress {

class Trip {
 public:
  // Without a method and a path, it is a connection.
  Trip(Sandbox& sandbox, const net::Endpoint& target, std::optional<std::string> method = {},
       std::optional<std::string> path = {});
  Trip(const Trip&) = delete;
  Trip& operator=(const Trip&) = delete;
  ~Trip();

  // Throws kPermissionDenied.
  Task<> authorize();

  // Run it as a guard afterwards. It throws once a change of the rules forbids the trip.
  Task<> watch_rules();

  // Of a connection: whether its requests must be read.
  [[nodiscard]] bool needs_inspection() const { return needs_inspection_; }

  [[nodiscard]] const std::vector<const Binding*>& secrets() const { return secrets_; }

  // Whether an answer might hold a secret, though this request carries none.
  [[nodiscard]] bool goes_to_keeper_of_secret() const;

  // Notes how it ended, where kPermissionDenied is a denial. Returns what to tell the client.
  Error fail(const Error& error);

  AuditLine& audit() { return line_; }

 private:
  [[nodiscard]] api::Question question() const;

  Sandbox* sandbox_;
  net::Endpoint target_;
  AuditLine line_;
  std::uint64_t version_ = 0;
  bool needs_inspection_ = false;
  bool unlisted_ = false;
  std::vector<const Binding*> secrets_;
};

}  // namespace cloche::egress
