// A sandbox for one command of ours, which is deleted however we end. It is on the node that
// CLOCHE_URL names, or else on a private one.
#pragma once

#include <optional>
#include <string>
#include <thread>

#include "sdk/cli/flags.h"

namespace cloche::cli {

// A sandbox on a shared node, for as long as this lives or until it is kept.
class Loan {
 public:
  // With a time to live, it renews the lease meanwhile.
  Loan(const NodeAddress& address, const std::string& id, std::optional<double> ttl_seconds);
  Loan(const Loan&) = delete;
  Loan& operator=(const Loan&) = delete;
  ~Loan();

  void keep() { give_back_ = nullptr; }

 private:
  std::function<void()> give_back_;
  std::jthread renewal_;
};

class FreshSandbox {
 public:
  // It has what --copy names, which belongs to the program's user.
  FreshSandbox(const SandboxFlags& flags, const ProgramFlags& program);

  // `flags` only choose the node, which `order` may then ask what to create.
  FreshSandbox(const SandboxFlags& flags, const std::function<api::SandboxSpec(Client&)>& order);

  Client& client() { return client_.value(); }
  [[nodiscard]] const std::string& id() const { return id_; }

 private:
  void start(const SandboxFlags& flags, const std::function<api::SandboxSpec(Client&)>& order);
  void create(const api::SandboxSpec& spec);

  std::optional<LocalNode> node_;
  std::optional<Client> client_;
  std::string id_;
  std::optional<Loan> loan_;
};

}  // namespace cloche::cli
