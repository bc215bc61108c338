// The HTTP routes that work in a sandbox, and the method behind each. The server and the C++ client
// both go by these, and api/openapi.yaml describes them.
//
// A route's arguments are its {parameters} and either its JSON body or its query.
#pragma once

#include <cstdint>
#include <string_view>

#include "cloche/api/commands.h"
#include "cloche/api/files.h"
#include "cloche/api/git.h"
#include "cloche/api/language_servers.h"
#include "cloche/api/ports.h"
#include "cloche/api/usage.h"

namespace cloche::api::routes {

inline constexpr std::string_view kSandbox = "/v1/sandboxes/{id}";

enum class Shape : std::uint8_t {
  kJson,      // JSON in, JSON out
  kCreation,  // the same, with the status 201
  kQuery,     // a query in, JSON out
  kUpload,    // a query and bytes in, JSON out
  kDownload,  // a query in, bytes out
  kEvents,    // a query in, lines of JSON out
  kUpgrade,   // a query in, and then a stream both ways
};

constexpr bool has_body(Shape shape) {
  return shape == Shape::kJson || shape == Shape::kCreation;
}

template <class In, class Out>
struct Route {
  using Arguments = In;
  using Reply = Out;

  std::string_view verb;
  std::string_view path;  // It follows kSandbox.
  Shape shape{};
  SandboxMethod<In, Out> method;
};

template <class Arguments, class Reply>
Route(std::string_view, std::string_view, Shape, SandboxMethod<Arguments, Reply>)
    -> Route<Arguments, Reply>;

using enum Shape;

// clang-format off
inline constexpr Route kExec          {"POST",   "/exec",                          kJson,     commands::kExec};
inline constexpr Route kStartProcess  {"POST",   "/processes",                     kCreation, commands::kStart};
inline constexpr Route kListProcesses {"GET",    "/processes",                     kQuery,    commands::kList};
inline constexpr Route kGetProcess    {"GET",    "/processes/{process_id}",        kQuery,    commands::kGet};
inline constexpr Route kRemoveProcess {"DELETE", "/processes/{process_id}",        kQuery,    commands::kRemove};
inline constexpr Route kSignalProcess {"POST",   "/processes/{process_id}/signal", kJson,     commands::kSignal};
inline constexpr Route kReadLog       {"GET",    "/processes/{process_id}/logs",   kQuery,    commands::kReadLog};
inline constexpr Route kAttach        {"GET",    "/processes/{process_id}/attach", kEvents,   commands::kAttach};
inline constexpr Route kWriteInput    {"POST",   "/processes/{process_id}/stdin",  kUpload,   commands::kWriteInput};
inline constexpr Route kOpenTerminal  {"POST",   "/terminals",                     kCreation, commands::kOpenTerminal};
inline constexpr Route kJoinTerminal  {"GET",    "/terminals/{process_id}",        kUpgrade,  commands::kAttach};
inline constexpr Route kResizeTerminal{"POST",   "/terminals/{process_id}/resize", kJson,     commands::kResizeTerminal};
inline constexpr Route kOpenSession   {"POST",   "/sessions",                      kCreation, commands::kOpenSession};
inline constexpr Route kRemoveSession {"DELETE", "/sessions/{process_id}",         kQuery,    commands::kRemove};
inline constexpr Route kExecInSession {"POST",   "/sessions/{process_id}/exec",    kJson,     commands::kExecInSession};

inline constexpr Route kReadFile      {"GET",    "/files",       kDownload, files::kRead};
inline constexpr Route kWriteFile     {"PUT",    "/files",       kUpload,   files::kWrite};
inline constexpr Route kRemoveFile    {"DELETE", "/files",       kQuery,    files::kRemove};
inline constexpr Route kStat          {"GET",    "/files/stat",  kQuery,    files::kStat};
inline constexpr Route kListFiles     {"GET",    "/files/list",  kQuery,    files::kList};
inline constexpr Route kMakeFolder    {"POST",   "/files/mkdir", kJson,     files::kMakeFolder};
inline constexpr Route kMove          {"POST",   "/files/move",  kJson,     files::kMove};
inline constexpr Route kPullTree      {"GET",    "/tree",        kDownload, files::kPullTree};
inline constexpr Route kPushTree      {"PUT",    "/tree",        kUpload,   files::kPushTree};
inline constexpr Route kMeasureTree   {"GET",    "/tree/size",   kQuery,    files::kMeasureTree};
inline constexpr Route kSearch        {"POST",   "/search",      kJson,     files::kSearch};
inline constexpr Route kReplace       {"POST",   "/replace",     kJson,     files::kReplace};
inline constexpr Route kWatch         {"GET",    "/watch",       kEvents,   files::kWatch};

inline constexpr Route kGitClone       {"POST",   "/git/clone",    kJson,  git::kClone};
inline constexpr Route kGitStatus      {"GET",    "/git/status",   kQuery, git::kStatus};
inline constexpr Route kGitDiff        {"GET",    "/git/diff",     kQuery, git::kDiff};
inline constexpr Route kGitAdd         {"POST",   "/git/add",      kJson,  git::kAdd};
inline constexpr Route kGitCommit      {"POST",   "/git/commit",   kJson,  git::kCommit};
inline constexpr Route kGitBranches    {"GET",    "/git/branches", kQuery, git::kListBranches};
inline constexpr Route kGitCreateBranch{"POST",   "/git/branches", kJson,  git::kCreateBranch};
inline constexpr Route kGitDeleteBranch{"DELETE", "/git/branches", kQuery, git::kDeleteBranch};
inline constexpr Route kGitCheckout    {"POST",   "/git/checkout", kJson,  git::kCheckout};
inline constexpr Route kGitPull        {"POST",   "/git/pull",     kJson,  git::kPull};
inline constexpr Route kGitPush        {"POST",   "/git/push",     kJson,  git::kPush};

inline constexpr Route kConnectPort          {"GET", "/ports/{port}",            kUpgrade, ports::kConnect};
inline constexpr Route kListLanguageServers  {"GET", "/language-servers",        kQuery,   language_servers::kList};
inline constexpr Route kConnectLanguageServer{"GET", "/language-servers/{name}", kUpgrade, language_servers::kConnect};
inline constexpr Route kUsage                {"GET", "/usage",                   kQuery,   usage::kGet};
// clang-format on

}  // namespace cloche::api::routes
