// The `toolbox` plugin. It stands between the transports and the tools/1 plugins, so that neither
// knows of the other, and it is where the operator's settings for tools take effect.
#include <memory>

#include "cloche/plugin.h"
#include "cloche/tools/box.h"
#include "libs/validation/validation.h"
#include "plugins/tools/toolbox/catalogue.h"
#include "plugins/tools/toolbox/session.h"

namespace cloche::toolbox {
namespace {

// A first look at the backends may boot a VM, which a client's first request must not wait for.
constexpr auto kPlacementLimit = std::chrono::milliseconds(250);

Task<> check_placement(const api::Caller& caller, const Settings& settings) {
  const tools::Placement placement =
      co_await tools::Placement::of(caller, settings.context.sandbox);
  require_mountable(settings.mounts, placement.backend);
}

// So that a wrong flag fails now, before a person, and not later, before a model.
Task<> check_early(const api::Caller& caller, const Settings& settings) {
  if (const auto& egress = settings.context.sandbox.egress) {
    const api::EgressRequest request{.egress = *egress, .tenant = caller.tenant};
    co_await call(api::egress::kAdmit, request);
  }

  try {
    co_await within(kPlacementLimit, "", check_placement(caller, settings));
  } catch (const Error& error) {
    if (error.code() != Code::kInternal) {
      throw;
    }
  }
}

class Toolbox : public Plugin {
 public:
  using Config = toolbox::Config;
  static constexpr auto kProvides = interfaces(api::toolbox::kInterface);

  // Backends must still run when we stop, to end the sessions' sandboxes.
  static constexpr auto kNeeds = interfaces(api::sandboxes::kInterface, api::backend::kInterface);

  Toolbox(const api::Setup& /*setup*/, Config config)
      : config_(std::move(config)), settings_(config_) {
    serve(api::toolbox::kList, &Toolbox::list);
    serve(api::toolbox::kFind, &Toolbox::find);
    serve(api::toolbox::kCall, &Toolbox::call_tool);
    serve(api::toolbox::kOpenSession, &Toolbox::open_session);
    serve(api::toolbox::kCloseSession, &Toolbox::close_session);
    serve(api::toolbox::kCreateSandbox, &Toolbox::create_sandbox);
    serve(api::toolbox::kFurnish, &Toolbox::furnish);
    serve(api::toolbox::kSave, &Toolbox::save);
  }

  Task<> ready() override {
    co_await catalogue_.gather();
    catalogue_.require_toolsets(settings_.toolsets);
    co_await remove_sleeping_orphans();
  }

  Task<> stop() override {
    for (const auto& [id, session] : sessions_) {
      co_await session->close();
    }
  }

 private:
  Task<api::Tools> list(api::ToolClient client) {
    api::Tools offer{.tools = catalogue_.list(audience_of(client))};
    const std::string surroundings = settings_of(client.session).describe();
    for (api::Tool& tool : offer.tools) {
      tool.description += tool.makes_sandboxes ? "\n\n" + surroundings : "";
    }
    co_return offer;
  }

  Task<api::Tool> find(api::ToolUse use) {
    co_return catalogue_.find(use.name, audience_of(use.client)).tool;
  }

  Task<api::ToolResult> call_tool(api::ToolUse use, Fds& progress) {
    const Listing& listing = catalogue_.find(use.name, audience_of(use.client));
    api::ToolCall request{.context = settings_of(use.client.session).context,
                          .name = std::move(use.name),
                          .arguments = std::move(use.arguments)};
    request.context.caller = use.client.caller;
    request.context.tenant = use.client.caller.tenant;

    try {
      // A session's connection was authenticated only once.
      if (use.client.session) {
        co_await call(api::sandboxes::kCharge, use.client.caller);
      }
      if (!request.arguments.text.starts_with('{')) {
        throw Error(Code::kInvalidArgument, "a tool's arguments must be a JSON object");
      }
      Fds sinks = std::exchange(progress, {});
      co_return co_await call(listing.provider, api::tools::kCall, request, std::move(sinks));
    } catch (const Error& error) {
      if (!use.client.agent || error.code() == Code::kCancelled) {
        throw;
      }
      co_return listing.result_for(error);
    }
  }

  Task<api::ToolClient> open_session(api::ToolSessionOrder order, Fds& fds) {
    Fds errands = take_descriptors(fds, 1);
    Settings settings(config_, order.settings);
    catalogue_.require_toolsets(settings.toolsets);
    co_await check_early(order.caller, settings);

    const double lease_seconds = co_await tools::short_lease_seconds();
    const auto session = std::make_shared<Session>(order.caller, std::move(settings),
                                                   std::move(errands[0]), lease_seconds);
    sessions_[session->id()] = session;

    const api::ToolClient client{.caller = order.caller, .agent = true, .session = session->id()};
    session->open(catalogue_.providers(audience_of(client)));
    co_return client;
  }

  Task<> close_session(api::ToolClient client) {
    if (const auto entry = sessions_.extract(client.session.value_or(""))) {
      co_await shielded(entry.mapped()->close());
    }
  }

  Task<api::Sandbox> create_sandbox(api::ToolSandboxOrder order) {
    api::CreateCall request{
        .caller = order.context.caller, .spec = order.context.sandbox, .mounts = config_.mounts};
    request.mounts.insert(request.mounts.end(), order.mounts.begin(), order.mounts.end());
    api::Sandbox sandbox = co_await call(api::sandboxes::kCreate, request);

    if (!order.ahead) {
      const tools::Box box(request.caller, sandbox.id);
      const api::ToolSandbox fresh{.context = order.context, .sandbox_id = sandbox.id};
      co_await or_undo(furnish(fresh), box.discard());
    }
    co_return sandbox;
  }

  Task<api::Furnishing> furnish(api::ToolSandbox sandbox) {
    if (settings_of(sandbox.context.session).copies.empty()) {
      co_return api::Furnishing();
    }

    const api::Errand errand{.sandbox_id = sandbox.sandbox_id};
    const std::shared_ptr<Session> session = session_named(sandbox.context.session.value());
    const api::ErrandReport report = co_await session->run(errand);
    if (report.error) {
      throw Error(code_named(report.error->code), "--copy failed: " + report.error->message);
    }
    co_return api::Furnishing{.has_copies = true};
  }

  Task<api::ErrandReport> save(api::ToolSandbox sandbox) {
    if (!settings_of(sandbox.context.session).saves_files || sandbox.files.empty()) {
      co_return api::ErrandReport();
    }

    const api::Errand errand{.sandbox_id = sandbox.sandbox_id,
                             .folder = sandbox.context.output_folder,
                             .files = std::move(sandbox.files)};
    const std::shared_ptr<Session> session = session_named(sandbox.context.session.value());
    co_return co_await session->run(errand);
  }

  [[nodiscard]] const std::shared_ptr<Session>& session_named(const std::string& id) const {
    const auto found = sessions_.find(id);
    if (found == sessions_.end()) {
      throw Error(Code::kCancelled, "the session has ended");
    }
    return found->second;
  }

  [[nodiscard]] const Settings& settings_of(const std::optional<std::string>& session) const {
    return session ? session_named(*session)->settings() : settings_;
  }

  [[nodiscard]] Audience audience_of(const api::ToolClient& client) const {
    return {.client = &client, .toolsets = &settings_of(client.session).toolsets};
  }

  Config config_;
  Settings settings_;  // Of clients without a session.
  Catalogue catalogue_;
  std::map<std::string, std::shared_ptr<Session>> sessions_;
};

}  // namespace
}  // namespace cloche::toolbox

CLOCHE_PLUGIN(cloche::toolbox::Toolbox);
