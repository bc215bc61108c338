// Plain folders stand in for the hierarchies here. The system tests use real ones.
#include "libs/jail/cgroup_parents.h"

#include "tests/unit/support.h"

namespace cloche::jail {
namespace {

TEST(CgroupParents, V1IsOurOwnCgroupBelowTheMountsRoot) {
  const ScratchFolder top;
  make_private_dirs(top / "cpu/job");
  const std::string mounts =
      concat("1 0 0:1 /box ", top / "cpu", " rw shared:1 - cgroup cgroup rw,cpu,cpuacct\n");

  const auto parents = find_cgroup_parents(mounts, "3:cpuset:/other\n2:cpu,cpuacct:/box/job\n");

  EXPECT_THAT(parents,
              ElementsAre(std::pair("cpu", CgroupParent{.path = top / "cpu/job", .version = 1})));
}

TEST(CgroupParents, V2IsTheNearestAncestorThatCanLimitMemory) {
  const ScratchFolder top;
  make_private_dirs(top / "slice/scope");
  replace_file(top / "slice/cgroup.procs", "");
  replace_file(top / "slice/cgroup.subtree_control", "cpu memory pids\n");
  const std::string mounts = concat("1 0 0:1 / ", top.path(), " rw - cgroup2 cgroup2 rw\n");

  const auto parents = find_cgroup_parents(mounts, "0::/slice/scope\n");

  ASSERT_EQ(parents.size(), 3);
  EXPECT_EQ(parents.at("memory"), (CgroupParent{.path = top / "slice", .version = 2}));
}

TEST(CgroupParents, ThereAreNoneWithoutAUsableHierarchy) {
  const ScratchFolder top;
  EXPECT_TRUE(find_cgroup_parents("", "0::/\n").empty());
  EXPECT_TRUE(
      find_cgroup_parents(concat("1 0 0:1 / ", top.path(), " rw - cgroup2 none rw\n"), "0::/gone\n")
          .empty());
}

}  // namespace
}  // namespace cloche::jail
