// The core's sandboxes/1. Each operation checks the caller and the request, and is then done here
// once, whichever transport it came by.
#pragma once

#include "cloche/api/guest.h"
#include "cloche/plugin.h"
#include "core/sandboxes/lifecycle.h"
#include "core/sandboxes/tokens.h"

namespace cloche::core {

class SandboxService : public Plugin {
 public:
  SandboxService(Config config, const Path& data_dir, Persistence persistence,
                 const std::optional<std::string>& admin_token);

  Task<> ready() override { return lifecycle_.recover(); }

 private:
  Task<api::Caller> authenticate(api::Credentials credentials);
  Task<api::Shape> resolve(api::SandboxSpec spec);
  Task<api::Info> info(api::Caller caller);

  Task<api::Sandbox> create(api::CreateCall request);
  Task<api::Sandbox> get(api::SandboxCall request);
  Task<api::SandboxPage> list(api::SelectCall request);
  Task<api::Sandbox> lease(api::LeaseCall request);
  Task<> remove(api::SandboxCall request);
  Task<api::Deleted> remove_selected(api::SelectCall request);

  Task<api::CommandResult> exec(api::ExecCall request, Fds& streams);
  Task<api::Transferred> read_file(api::FileCall request, Fds& sink);
  Task<api::Transferred> write_file(api::FileCall request, Fds& source);
  Task<api::Transferred> transfer(Method<api::GuestFile, api::Transferred> method,
                                  api::FileCall request, Fds stream);

  [[nodiscard]] EntryPtr running(const api::Caller& caller, const std::string& id) const;

  Config config_;
  Tokens tokens_;
  Table table_;
  Placement placement_{config_.defaults};
  Lifecycle lifecycle_;
};

}  // namespace cloche::core
