// What a tool tells a model of the sandboxes that it would get.
#pragma once

#include "cloche/caller.h"
#include "cloche/tools/box.h"

namespace cloche::tools {

// A result of the tool's own schema, with those fields filled in that all such results have.
template <class Report>
Task<Report> report_surroundings(const api::ToolContext& context) {
  if (!is_owner(context.caller)) {
    throw Error(Code::kPermissionDenied, "a sandbox's own token cannot describe the node");
  }

  const Placement placement = co_await Placement::of(context.caller, context.sandbox);
  const api::Shape& shape = placement.shape;
  co_return Report{.backend = shape.backend,
                   .isolation = placement.backend.isolation,
                   .image = shape.image,
                   .cpus = shape.cpus,
                   .memory_mb = shape.memory_mb,
                   .disk_mb = shape.disk_mb,
                   .unenforced = placement.backend.unenforced,
                   .egress = context.sandbox.egress.value_or(api::Egress()),
                   .limits = context.limits};
}

}  // namespace cloche::tools
