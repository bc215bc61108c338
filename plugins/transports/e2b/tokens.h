// E2B's three credentials, in terms of Cloche's tokens. The API key is the admin's or a tenant's
// token, and the access token is the sandbox's own. The traffic token is a hash of that, so that
// whoever is given it can reach the sandbox's ports, but cannot run commands.
#pragma once

#include <string>
#include <string_view>

#include "cloche/api/sandboxes.h"
#include "cloche/task.h"
#include "libs/http/message.h"

namespace cloche::e2b {

inline constexpr const char* kAccessTokenField = "x-access-token";
inline constexpr const char* kTrafficTokenField = "e2b-traffic-access-token";

// Each throws kUnauthenticated.
Task<api::Caller> caller_with_token(std::string token);
Task<api::Caller> caller_with_key(const http::Head& head);

// Read with the node's own rights, to check what was derived from it. Throws as throw_gone() does.
Task<std::string> token_of(std::string sandbox_id);

std::string traffic_token_for(std::string_view token);

// Whether the request has the sandbox's `token`, or the traffic token for it.
bool may_send_traffic(const http::Head& head, std::string_view token);

// Throws kPermissionDenied.
[[noreturn]] void refuse_traffic();

}  // namespace cloche::e2b
