// The core's part in egress. It keeps a sandbox's rules, and egress/1 knows what they mean.
#pragma once

#include "core/sandboxes/table.h"

namespace cloche::core {

// Nothing if nothing was asked for, which needs no provider.
Task<std::optional<api::Admission>> admit_egress(std::optional<api::Egress> asked,
                                                 TenantName tenant, const Tenants& tenants,
                                                 std::optional<api::Egress> within = std::nullopt);

// Runs until it is stopped. Without a provider, the sandbox has no way out.
Task<> serve_egress(EntryPtr entry, const Tenants& tenants);

// After a change to its rules, or to its tenant's.
Task<> update_egress(EntryPtr entry, const Tenants& tenants);

Task<> change_egress(Table& table, EntryPtr entry, const Tenants& tenants,
                     const api::EgressCall& request);
Task<api::EgressStatus> egress_status(EntryPtr entry);

}  // namespace cloche::core
