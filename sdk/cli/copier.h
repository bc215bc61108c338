// Copies a file or a folder between this machine and a sandbox. Either arrives whole or not at all.
//
// `to` is the path of the copy. A folder is merged into one that is there, and a file goes into a
// folder that is there or whose name ends in a slash. `from` is followed if it is a link. A
// single file that replaces another keeps the old one's mode.
#pragma once

#include <unistd.h>

#include <optional>
#include <string>

#include "cloche/client.h"
#include "cloche/files.h"

namespace cloche::cli {

struct CopyOptions {
  std::optional<std::string> user;
  bool shows_progress = ::isatty(STDERR_FILENO) == 1;
};

class Copier {
 public:
  Copier(Client& client, std::string id, CopyOptions options)
      : client_(&client), id_(std::move(id)), options_(std::move(options)) {}

  void push(const Path& from, const Path& to);
  void pull(const Path& from, const Path& to);

  // Whether `path` is a folder in the sandbox, or ends in a slash.
  bool is_remote_folder(const Path& path);

 private:
  void push_file(const Path& from, const Path& to);
  void push_tree(const Path& from, const Path& to);
  void pull_file(const api::FileInfo& from, const Path& to);
  void pull_tree(const api::FileInfo& from, const Path& to);
  api::FileInfo describe(const Path& path);
  std::optional<api::FileInfo> find(const Path& path);

  Client* client_;
  std::string id_;
  CopyOptions options_;
};

bool is_local_folder(const Path& path);

// The last part of `path`, without slashes. Empty if that is ".", "..", or nothing.
Path name_of_copy(const Path& path);

// `folder` / `name`. It refuses a link there, which an earlier pull may have planted.
Path local_place(const Path& folder, const Path& name);

}  // namespace cloche::cli
