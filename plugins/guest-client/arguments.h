// Checks a caller's arguments, fills in the sandbox's defaults, and puts them as the guest wants.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "api/guest.pb.h"
#include "cloche/api/common.h"

namespace cloche::guest_client {

inline constexpr std::size_t kMaxArgumentBytes = std::size_t{512} << 10;
inline constexpr std::size_t kMaxUserBytes = 256;
inline constexpr std::size_t kMaxGlobs = 256;

// Throws unless there is exactly one of `argv` and `command`.
void require_program(const api::Command& command);

wire::Exec exec_of(const api::Command& command, const api::Workplace& workplace);
std::uint64_t milliseconds_of(double seconds);

// Without "." and doubled slashes. A ".." stays, since only the guest knows what is a link.
std::string absolute_path(const std::string& path, std::string_view field,
                          const api::Workplace& workplace);

// The operation is still to be set.
wire::Request file_request(const api::Workplace& workplace, const std::string& path,
                           const std::optional<std::string>& user,
                           std::string_view field = "\"path\"");

void add_globs(wire::Request& request, const std::vector<std::string>& include,
               const std::vector<std::string>& exclude);

// Here too, the operation is still to be set.
wire::Request job_request(const std::string& id);

}  // namespace cloche::guest_client
