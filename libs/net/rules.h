// What an egress rule means. The allowlist, the ceiling and the bindings of secrets all use this.
#pragma once

#include <span>
#include <string>

#include "cloche/api/egress_policy.h"

namespace cloche::net {

// With its host and methods in their one spelling. Throws kInvalidArgument.
api::EgressRule normal_rule(api::EgressRule rule);

// The path of a request's target, as rules see it. Throws kInvalidArgument for one that a server
// could resolve to another, such as /a/../b.
std::string normal_path(std::string_view target);

// The rest take what is normal.

// For a connection, a rule's methods and paths are not looked at.
bool matches(const api::EgressRule& rule, const api::Question& question);

// Allows or abstains. A rule that needs no inspection goes before one that does.
api::Decision decide(std::span<const api::EgressRule> rules, const api::Question& question);

// Whether `wide` allows all that `narrow` does.
bool covers(const api::EgressRule& wide, const api::EgressRule& narrow);

// Whether they have a host and port in common.
bool overlap(const api::EgressRule& one, const api::EgressRule& other);

// Such as "GET *.example.com:443 /v1/*".
std::string describe(const api::EgressRule& rule);

}  // namespace cloche::net
