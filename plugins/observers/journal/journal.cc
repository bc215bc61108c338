// The `journal` plugin: who asked for what, in audit.jsonl, and what ran how long, in usage.jsonl.
// Each line is one JSON object, so no caller's text can end it.

#include "libs/journal/journal.h"

#include "cloche/api/events.h"
#include "cloche/plugin.h"
#include "plugins/observers/journal/config.schema.h"
#include "plugins/observers/journal/lines.schema.h"

namespace cloche::journals {
namespace {

Journal open_journal(const api::Setup& setup, const Config& config, const char* name) {
  return {Path(setup.config_dir) / config.path.value_or(setup.data_dir) / name, config.max_bytes,
          config.keep};
}

class Journals : public Plugin {
 public:
  using Config = journals::Config;
  static constexpr auto kProvides = interfaces(api::events::kInterface);

  Journals(const api::Setup& setup, const Config& config)
      : audit_(open_journal(setup, config, "audit.jsonl")),
        usage_(open_journal(setup, config, "usage.jsonl")) {
    serve(api::events::kNotify, &Journals::notify);
    serve(api::events::kRecord, &Journals::record);
  }

 private:
  Task<> notify(api::SandboxEvent event) {
    if (event.ran_seconds) {
      const api::Sandbox& sandbox = event.sandbox;
      const UsageLine line{.time = event.time.value_or(""),
                           .sandbox_id = sandbox.id,
                           .tenant = sandbox.tenant,
                           .ended_by = event.type,
                           .ran_seconds = *event.ran_seconds,
                           .backend = sandbox.backend,
                           .cpus = sandbox.cpus,
                           .memory_mb = sandbox.memory_mb,
                           .disk_mb = sandbox.disk_mb,
                           .labels = sandbox.labels};
      usage_.write(encode(line) + "\n");
    }
    co_return;
  }

  Task<> record(api::Operations all) {
    std::string lines;
    for (const api::Operation& operation : all.operations) {
      lines += concat(R"({"version":1,)", encode(operation).substr(1), "\n");
    }
    audit_.write(lines);
    co_return;
  }

  Journal audit_;
  Journal usage_;
};

}  // namespace
}  // namespace cloche::journals

CLOCHE_PLUGIN(cloche::journals::Journals);
