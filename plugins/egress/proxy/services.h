// What all sandboxes' connections share.
#pragma once

#include "cloche/api/plugin.h"
#include "plugins/egress/proxy/audit.h"
#include "plugins/egress/proxy/authority.h"
#include "plugins/egress/proxy/dialer.h"
#include "plugins/egress/proxy/judge.h"
#include "plugins/egress/proxy/secrets.h"

namespace cloche::egress {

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
                               : Path(setup.data_dir) / "audit.jsonl") {}

  Config config;
  std::optional<Path> extra_ca;
  Judge judge;
  Secrets secrets;
  Dialer dialer;
  net::ClientTrust trust;
  Authority authority;
  Audit audit;
};

}  // namespace cloche::egress
