// The methods of files/1.
#pragma once

#include "cloche/api/files.h"
#include "cloche/fd.h"
#include "cloche/task.h"

namespace cloche::guest_client {

// The most text from the guest that one listing or search result holds.
inline constexpr std::size_t kMaxResultBytes = std::size_t{8} << 20;

// files.cc
Task<api::Transferred> read_file(InSandbox<api::FileRange> call, Fds& fds);
Task<api::Transferred> write_file(InSandbox<api::NewFile> call, Fds& fds);
Task<api::FileInfo> stat_file(InSandbox<api::StatQuery> call);
Task<api::Listing> list_files(InSandbox<api::ListQuery> call);
Task<api::FileInfo> make_folder(InSandbox<api::NewFile> call);
Task<api::FileInfo> move_file(InSandbox<api::Move> call);
Task<> remove_file(InSandbox<api::Removal> call);
Task<api::TreeSize> push_tree(InSandbox<api::Place> call, Fds& fds);
Task<api::TreeSize> pull_tree(InSandbox<api::Place> call, Fds& fds);
Task<api::TreeSize> measure_tree(InSandbox<api::Place> call);
Task<> watch_files(InSandbox<api::Watch> call, Fds& fds);

// search.cc
Task<api::Matches> search_files(InSandbox<api::Search> call);
Task<api::Replaced> replace_in_files(InSandbox<api::Replacement> call);

}  // namespace cloche::guest_client
