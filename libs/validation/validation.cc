#include "libs/validation/validation.h"

#include <set>

#include "cloche/error.h"
#include "cloche/files.h"

namespace cloche {
namespace {

// Each sandbox looks a source up anew, and an earlier one could have left a link in its place. It
// cannot if that place is a mount point of its own.
bool can_redirect(const api::Mount& outer, const api::Mount& inner) {
  const Path source = inner.source;
  const bool is_pinned = source.parent_path() == outer.source && !is_symlink(source) &&
                         Path(outer.target) / source.filename() == inner.target;
  return outer.writable && !is_pinned && leads_through(source, outer.source);
}

}  // namespace

void validate_size(std::size_t size, std::size_t most, std::string_view what,
                   std::string_view unit) {
  if (size > most) {
    throw Error(Code::kTooLarge,
                concat(what, " has ", size, " ", unit, ", and the limit is ", most));
  }
}

void validate_text(const std::string& text, std::size_t most, std::string_view what) {
  validate_size(text.size(), most, what);
  if (text.find('\0') != std::string::npos) {
    throw Error(Code::kInvalidArgument,
                concat(what, " holds a NUL character, which Linux cannot pass on"));
  }
}

void validate_name(const std::string& name, std::string_view kind) {
  if (name.empty() || name.find('=') != std::string::npos) {
    throw Error(Code::kInvalidArgument,
                concat("the ", kind, " name ", quote(name), " is empty or holds \"=\""));
  }
}

void validate_env(const std::map<std::string, std::string>& env) {
  std::size_t total = 0;
  for (const auto& [name, value] : env) {
    validate_name(name, "variable");
    const std::string entry = concat(name, "=", value);
    validate_text(entry, kMaxOneArgumentBytes, concat("the variable ", quote(name)));
    total += entry.size();
  }
  validate_size(total, kMaxEnvBytes, "\"env\"");
}

void require_mountable(const std::vector<api::Mount>& mounts, const api::BackendInfo& backend) {
  for (const api::Mount& mount : mounts) {
    const bool attachable = backend.capabilities.erofs_mounts && mount.erofs && !mount.writable;
    if (!backend.capabilities.mounts && !attachable) {
      throw Error(Code::kUnsupported,
                  concat("the ", backend.name, " backend cannot share ", quote(mount.source),
                         " with a sandbox; use --copy, or --backend namespace"));
    }
  }
}

void validate_path(const std::string& path, std::string_view what) {
  if (path.empty()) {
    throw Error(Code::kInvalidArgument, concat(what, " is empty"));
  }
  validate_text(path, kMaxPathBytes, what);
}

void validate_mount_targets(const std::vector<std::string>& targets) {
  std::set<Path> taken;
  for (const std::string& target : targets) {
    validate_path(target, "the target of a mount");
    const auto refuse = [&target](std::string_view cause) {
      throw Error(Code::kInvalidArgument, concat("cannot mount at ", quote(target), ": ", cause));
    };

    if (!target.starts_with('/')) {
      refuse("the path must be absolute");
    }
    if (!taken.insert((Path(target) / "").lexically_normal()).second) {
      refuse("another mount has that place");
    }
    for (const char* own : {"/dev", "/proc", "/run/cloche", "/sys"}) {
      if (is_within(target, own) || is_within(own, target)) {
        refuse(concat("the sandbox needs its own ", own));
      }
    }
  }
}

void validate_mounts(const std::vector<api::Mount>& mounts) {
  constexpr std::size_t kMaxMounts = 32;
  validate_size(mounts.size(), kMaxMounts, "\"mounts\"", "entries");

  std::vector<std::string> targets;
  for (const api::Mount& mount : mounts) {
    validate_path(mount.source, "the source of a mount");
    targets.push_back(mount.target);
    const auto refuse = [&mount](std::string_view cause) {
      throw Error(Code::kInvalidArgument, concat("cannot mount ", quote(mount.source), " at ",
                                                 quote(mount.target), ": ", cause));
    };

    if (!mount.source.starts_with('/') || !mount.target.starts_with('/')) {
      refuse("both paths must be absolute");
    }
    if (std::error_code error; !std::filesystem::exists(mount.source, error)) {
      refuse(error ? error.message() : "there is no such file or folder");
    }
    for (const api::Mount& other : mounts) {
      if (can_redirect(other, mount)) {
        refuse(concat("it is inside the writable mount ", quote(other.source),
                      ", where a sandbox could replace it with a link"));
      }
    }
  }
  validate_mount_targets(targets);
}

}  // namespace cloche
