#include "core/sandboxes/egress.h"

#include "cloche/call.h"
#include "cloche/caller.h"

namespace cloche::core {
namespace {

api::Subject subject_of(const Record& record, std::optional<api::Egress> ceiling = std::nullopt) {
  return {.id = record.id,
          .tenant = record.tenant,
          .labels = record.labels,
          .egress = record.admission ? record.admission->egress : api::Egress(),
          .ceiling = std::move(ceiling)};
}

template <class Reply>
Task<Reply> if_provided(Task<Reply> pending) {
  try {
    co_return co_await pending;
  } catch (const Error& error) {
    if (error.code() != Code::kUnsupported) {
      throw;
    }
  }
  co_return Reply();
}

}  // namespace

Task<std::optional<api::Admission>> admit_egress(std::optional<api::Egress> asked,
                                                 TenantName tenant, const Tenants& tenants,
                                                 std::optional<api::Egress> within) {
  if (!asked || *asked == api::Egress()) {
    co_return std::nullopt;
  }
  const api::EgressRequest request{.egress = std::move(*asked),
                                   .tenant = tenant,
                                   .ceiling = tenants.ceiling_of(tenant),
                                   .within = std::move(within)};
  co_return co_await call(api::egress::kAdmit, request);
}

Task<> serve_egress(EntryPtr entry, const Tenants& tenants) {
  const api::EgressOrder order{
      .sandbox = subject_of(entry->record, tenants.ceiling_of(entry->record.tenant)),
      .channel = entry->record.machine.value().channel};
  co_await if_provided(call(api::egress::kServe, order));
}

Task<> update_egress(EntryPtr entry, const Tenants& tenants) {
  const api::Subject subject = subject_of(entry->record, tenants.ceiling_of(entry->record.tenant));
  co_await shielded(if_provided(call(api::egress::kUpdate, subject)));
}

Task<> change_egress(Table& table, EntryPtr entry, const Tenants& tenants,
                     const api::EgressCall& request) {
  const api::Egress before = subject_of(entry->record).egress;
  const auto within = is_owner(request.caller) ? std::nullopt : std::optional(before);
  std::optional<api::Admission> admission =
      co_await admit_egress(request.egress, entry->record.tenant, tenants, within);

  entry->require_usable();
  if (subject_of(entry->record).egress != before) {
    throw Error(Code::kConflict, "another call changed the sandbox's egress meanwhile; try again");
  }
  Record record = entry->record;
  record.admission = std::move(admission);
  table.save(entry, std::move(record));

  co_await update_egress(entry, tenants);
}

Task<api::EgressStatus> egress_status(EntryPtr entry) {
  const api::Subject subject = subject_of(entry->record);
  const api::Denials denials = co_await if_provided(call(api::egress::kDenials, subject));
  co_return api::EgressStatus{
      .allow = subject.egress.allow, .secrets = subject.egress.secrets, .denied = denials.denied};
}

}  // namespace cloche::core
