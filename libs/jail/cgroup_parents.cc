#include "libs/jail/cgroup_parents.h"

#include <unistd.h>

#include <algorithm>
#include <array>

#include "cloche/error.h"
#include "cloche/files.h"

namespace cloche::jail {
namespace {

constexpr std::array kControllers{"cpu", "memory", "pids"};

struct Place {
  Path top;  // Where the hierarchy is mounted.
  Path own;
};

bool lists(std::string_view list, std::string_view name) {
  const auto names = split(list, ", \n");
  return std::ranges::find(names, name) != names.end();
}

bool is_writable(const Path& path) {
  return ::access(path.c_str(), W_OK) == 0;
}

// An empty controller means v2.
std::optional<Path> own_cgroup(std::string_view memberships, std::string_view controller) {
  for (std::string_view line : split(memberships, "\n")) {
    line.remove_prefix(line.find(':') + 1);
    const std::string_view controllers = line.substr(0, line.find(':'));
    if (controller.empty() ? controllers.empty() : lists(controllers, controller)) {
      return line.substr(controllers.size() + 1);
    }
  }
  return std::nullopt;
}

std::optional<Place> locate(std::string_view mounts, std::string_view memberships,
                            std::string_view controller) {
  const std::optional<Path> own = own_cgroup(memberships, controller);
  for (const std::string_view line : split(mounts, "\n")) {
    // ID PARENT DEVICE ROOT MOUNT_POINT ... - TYPE SOURCE OPTIONS
    const auto fields = split(line, " ");
    if (!own || fields.size() < 9) {
      continue;
    }

    const std::string_view type = fields.end()[-3];
    if (controller.empty() ? type == "cgroup2"
                           : type == "cgroup" && lists(fields.back(), controller)) {
      const Path below = own->lexically_relative(fields[3]);
      if (!below.native().starts_with("..")) {
        return Place{.top = fields[4], .own = below == "." ? Path(fields[4]) : fields[4] / below};
      }
    }
  }
  return std::nullopt;
}

bool switch_on(const Path& cgroup, std::string_view controller) {
  const Path control = cgroup / "cgroup.subtree_control";
  try {
    if (!lists(read_file(control), controller)) {
      write_setting(control, concat("+", controller));
    }
    return true;
  } catch (const Error&) {
    return false;
  }
}

// A service with a delegated cgroup starts out in it, and has to move to a leaf.
bool step_aside(const Path& own) {
  if (try_read_file(own / "cgroup.procs") != concat(::getpid(), "\n")) {
    return false;
  }
  try {
    make_private_dirs(own / "node");
    write_setting(own / "node/cgroup.procs", "0");
    return true;
  } catch (const Error&) {
    return false;
  }
}

std::optional<Path> find_v2_parent(const Place& place) {
  for (Path cgroup = place.own;; cgroup = cgroup.parent_path()) {
    if (is_writable(cgroup) && is_writable(cgroup / "cgroup.procs") &&
        switch_on(cgroup, "memory")) {
      return cgroup;
    }
    if (cgroup == place.top) {
      return step_aside(place.own) && switch_on(place.own, "memory") ? std::optional(place.own)
                                                                     : std::nullopt;
    }
  }
}

}  // namespace

std::map<std::string, CgroupParent> find_cgroup_parents(std::string_view mounts,
                                                        std::string_view memberships) {
  const std::optional<Place> unified = locate(mounts, memberships, "");
  const std::optional<Path> v2_parent =
      unified && !own_cgroup(memberships, "memory") ? find_v2_parent(*unified) : std::nullopt;

  std::map<std::string, CgroupParent> parents;
  for (const char* controller : kControllers) {
    if (const auto v1 = locate(mounts, memberships, controller); v1 && is_writable(v1->own)) {
      parents[controller] = {.path = v1->own, .version = 1};
    } else if (v2_parent && switch_on(*v2_parent, controller)) {
      parents[controller] = {.path = *v2_parent, .version = 2};
    }
  }
  return parents;
}

}  // namespace cloche::jail
