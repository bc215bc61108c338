// Between a node and a keeper.
//
// A keeper (cloche-jail) stands outside one jail and owns all that it takes: the user namespace,
// the cgroups, the mounts, the processes and the folder. It listens on a socket in that folder, and
// the node's connection is the jail's lifeline. When the node closes it, or dies, the last byte
// that it sent decides: after kKeep the keeper waits for the next node, and otherwise it ends the
// jail. When the jail has ended, for whatever reason, the keeper cleans up, writes the cause and
// exits.
#pragma once

#include <string_view>

namespace cloche::jail {

inline constexpr const char* kKeeperProgram = "cloche-jail";
inline constexpr const char* kKeeperSocket = "keeper.sock";
inline constexpr std::string_view kCgroupPrefix = "cloche-";

inline constexpr char kKeep = 'k';
inline constexpr char kEnd = 'e';

// How much of a jail's last output goes with the cause.
inline constexpr std::size_t kOutputTail = 2000;

// How many users and groups a jail has, unless it has just one.
inline constexpr int kIdsPerJail = 65536;

}  // namespace cloche::jail
