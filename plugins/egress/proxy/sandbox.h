// What the proxy keeps for one sandbox. None of it is ever used for another.
#pragma once

#include <list>

#include "plugins/egress/proxy/services.h"

namespace cloche::egress {

class Sandbox {
 public:
  Sandbox(Services& services, api::EgressOrder order);

  // Takes its connections until it is stopped.
  Task<> serve();

  // A client that resolves names itself asks for an address that the guest has made up. Any other
  // host stands for itself.
  [[nodiscard]] Task<std::string> name_behind(std::string host) const;

  void update(api::Subject subject);

  // After the operator's rules have changed.
  void reconsider() { update(given_); }

  [[nodiscard]] Services& services() const { return *services_; }
  [[nodiscard]] const api::Subject& subject() const { return subject_; }

  // Counts the changes to its rules.
  [[nodiscard]] std::uint64_t version() const { return version_; }
  Task<> await_change_from(std::uint64_t version);

  void note_denial(api::Denial denial);
  [[nodiscard]] const std::vector<api::Denial>& denials() const { return denials_; }

  // Of the secrets that were sent for it lately, rotated ones included.
  void note_forms(const std::vector<std::string>& forms);
  [[nodiscard]] const std::vector<std::string>& forms() const { return forms_; }

  // Connections to origins, between requests. Null if there is none.
  Upstream take_idle(const net::Endpoint& target, bool with_tls);
  void keep_idle(net::Endpoint target, Upstream upstream);

 private:
  class Relay;

  struct Idle {
    net::Endpoint target;
    Upstream upstream;
  };

  struct Arrival {
    bool came = false;
    bool settled = false;
    Signal changed;
  };

  Task<> accept_all();
  Task<> accept_one(std::shared_ptr<Arrival> arrival);
  Task<> attend(Fd socket, Fd notice, Relay& relay, Arrival& arrival);
  Task<> close_idle();

  Services* services_;
  api::Channel channel_;
  api::Subject given_;
  api::Subject subject_;  // The same, with the rules of its secrets.
  std::uint64_t version_ = 0;
  Signal changed_;
  std::vector<api::Denial> denials_;
  std::vector<std::string> forms_;
  std::list<Idle> idle_;
  bool closing_idle_ = false;
  std::int64_t connections_ = 0;
  TaskGroup tasks_;
};

}  // namespace cloche::egress
