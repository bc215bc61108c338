// What all sandboxes' connections share.
#pragma once

#include "cloche/api/plugin.h"
#include "libs/journal/journal.h"
#include "plugins/egress/proxy/audit.schema.h"
#include "plugins/egress/proxy/authority.h"
#include "plugins/egress/proxy/dialer.h"
#include "plugins/egress/proxy/judge.h"
#include "plugins/egress/proxy/secrets.h"

namespace cloche::egress {

inline constexpr std::int64_t kMaxAuditBytes = std::int64_t{64} << 20;

struct Services {
  Services(const api::Setup& setup, Config settings, TaskGroup& tasks)
      : config(std::move(settings)),
        extra_ca(config.extra_ca ? std::optional(Path(setup.config_dir) / *config.extra_ca)
                                 : std::nullopt),
        judge(config, tasks),
        secrets(config, tasks),
        dialer(config),
        trust(extra_ca),
        authority(Path(setup.data_dir) / "authority-v1.pem"),
        audit(config.audit_log ? Path(setup.config_dir) / *config.audit_log
                               : Path(setup.data_dir) / "audit.jsonl",
              kMaxAuditBytes, 1) {}

  Config config;
  std::optional<Path> extra_ca;
  Judge judge;
  Secrets secrets;
  Dialer dialer;
  net::ClientTrust trust;
  Authority authority;
  Journal audit;
};

}  // namespace cloche::egress
