// A sandbox, as a tool uses it: always with the rights of the tool's caller.
#pragma once

#include <string>
#include <vector>

#include "cloche/api/commands.h"
#include "cloche/api/files.h"
#include "cloche/api/toolbox.h"
#include "cloche/call.h"
#include "cloche/sandbox_method.h"

namespace cloche::tools {

class Output;

inline constexpr const char* kSessionLabel = "cloche.session";

// Explains, in a listing, a sandbox that a tool has made for its own use.
inline constexpr const char* kRoleLabel = "cloche.role";

// Tasks that its functions return borrow it.
class Box {
 public:
  Box(api::Caller caller, std::string id)
      : name_{.caller = std::move(caller), .id = std::move(id)} {}

  static Task<Box> create(api::ToolSandboxOrder order);

  // For an id that a model gave. Throws kNotFound if the sandbox is gone, or not its session's.
  static Task<Box> named(api::ToolContext context, std::string id);

  [[nodiscard]] const std::string& id() const { return name_.id; }

  template <class Arguments, class Reply>
  Task<Reply> operate(SandboxMethod<Arguments, Reply> method,
                      const std::type_identity_t<Arguments>& arguments, Fds fds = Fds()) const {
    return call_detail::decode_reply<Reply>(
        operate_raw(method.interface, method.name, encode(arguments), std::move(fds)));
  }

  Task<api::CommandResult> exec(api::Command command, Output& output) const;

  // Reads at most `length` bytes, whatever the guest sends.
  [[nodiscard]] Task<std::string> read_file(std::string path, std::int64_t offset,
                                            std::int64_t length) const;
  [[nodiscard]] Task<> write_file(api::NewFile file, std::string content) const;
  [[nodiscard]] Task<> push_tree(api::Place place, std::string archive) const;

  [[nodiscard]] Task<api::Sandbox> get() const;
  [[nodiscard]] Task<std::vector<api::Denial>> denials() const;
  [[nodiscard]] Task<> lease(double ttl_seconds) const;
  [[nodiscard]] Task<> remove() const;

  // A guard that renews the lease, for work in a sandbox that its maker will delete.
  [[nodiscard]] Task<> keep_alive() const;

  // For cleaning up: it goes on in a stopped task, and never fails.
  [[nodiscard]] Task<> discard() const;

 private:
  Task<Message> operate_raw(const char* interface, const char* method, std::string arguments,
                            Fds fds) const;

  api::SandboxCall name_;
};

// Long enough to outlast a stall of the node, and within what the operator allows.
Task<double> short_lease_seconds();

// What a create with this spec would get.
Task<api::Shape> shape_of(api::Caller caller, api::SandboxSpec spec);

// The same, with its backend.
struct Placement {
  static Task<Placement> of(api::Caller caller, api::SandboxSpec spec);

  api::Shape shape;
  api::BackendInfo backend;
};

}  // namespace cloche::tools
