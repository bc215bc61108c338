// Files on the local machine. These block: keep large jobs off the event loop.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "cloche/fd.h"

namespace cloche {

using Path = std::filesystem::path;

Fd open_file(const Path& path, int flags, mode_t mode = 0600);

std::string read_file(const Path& path);

// Nothing if the file cannot be opened.
std::optional<std::string> try_read_file(const Path& path);

// Writes to a file that exists, such as one in /proc or /sys.
void write_setting(const Path& path, std::string_view value);

// Readers see the old content or the new, even after a crash. The mode is 0600.
void replace_file(const Path& path, std::string_view content);

// Promises nothing about a crash.
void write_new_file(const Path& path, std::string_view content);

// Makes a file durable, or the names in a folder.
void sync_file(const Path& path);

// Makes a folder durable, with all that it holds.
void sync_contents(const Path& folder);

// Whether `path` is `folder` or under it, by their names alone.
bool is_within(const Path& path, const Path& folder);

// Whether following `path` passes through `folder`, so that whoever can write there decides where
// it leads.
bool leads_through(const Path& path, const Path& folder);

// Makes `path` and its missing parents, with mode 0700.
void make_private_dirs(const Path& path);

// Removes a tree that we made, read-only folders included, following no link.
void remove_tree(const Path& path) noexcept;

// Renames a tree to NAME.RANDOM, if it can, and returns where it now is.
Path hide_tree(const Path& path);

// Removes a tree so that nobody finds half of it under its name.
void withdraw_tree(const Path& path);

// The bytes that a tree's files take, without their holes.
std::int64_t disk_usage(const Path& path);

// Calls `visit` with the start and the end of each part of a file, up to `size`, that is no hole.
void for_each_extent(int fd, off_t size, const std::function<void(off_t, off_t)>& visit);

// Copies a file to a new one, keeping its holes.
void copy_sparse(const Path& from, const Path& to);

// For files that never change: a hard link, or across file systems a copy. Both follow `from`.
bool try_link(const Path& from, const Path& to);
void link_or_copy(const Path& from, const Path& to);

// Takes an exclusive lock that lasts while `fd` or a copy of it is open. False if it is held.
bool try_lock(int fd);

// Looks in PATH, then in the system folders that an ordinary user's PATH lacks.
std::optional<Path> find_program(std::string_view name);

Path this_program();

}  // namespace cloche
