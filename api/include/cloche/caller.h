// What a caller may do. Each throws kPermissionDenied.
#pragma once

#include "cloche/api/sandboxes.h"
#include "cloche/error.h"

namespace cloche {

inline void require_admin(const api::Caller& caller) {
  if (!caller.admin) {
    throw Error(Code::kPermissionDenied, concat("this needs the admin token, not a ",
                                                caller.tenant ? "tenant's" : "sandbox's"));
  }
}

// Whether it can have sandboxes, checkpoints and volumes, as the admin and tenants can.
inline bool is_owner(const api::Caller& caller) {
  return caller.admin || caller.tenant;
}

inline void require_owner(const api::Caller& caller) {
  if (!is_owner(caller)) {
    throw Error(Code::kPermissionDenied,
                "this needs the admin token or a tenant's, not a sandbox's");
  }
}

}  // namespace cloche
