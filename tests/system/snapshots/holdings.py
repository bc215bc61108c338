"""All that a `lone_node` holds on the host, even through machines that an earlier node started."""

import os
from contextlib import suppress
from pathlib import Path

from harness.host import descendants, is_alive, read_proc, status
from harness.probes import name_of
from harness.waiting import eventually

# What a machine dies with: its VMM, or in a `namespace` the first process.
HEARTS = ("qemu-system-x86", "cloche-guest")


def names_in(folder):
    try:
        return {path.name for path in folder.iterdir()}
    except FileNotFoundError:
        return set()


def all_pids():
    return [int(name) for name in names_in(Path("/proc")) if name.isdigit()]


def until_equal(look, expected, what):
    """Clearing away may go on after the reply."""
    with suppress(AssertionError):
        eventually(lambda: look() == expected, 20)
    assert (found := look()) == expected, f"{what}: found {found}, expected {expected}"


class Holdings:
    def __init__(self, node):
        self.node = node
        self.seen = set()  # The handle of each jail that `jails` has ever found.

    def jails(self):
        plugins = self.node.data_dir / "plugins"
        handles = names_in(plugins / "microvm") | names_in(plugins / "namespace")
        self.seen |= handles
        return handles

    def processes(self):
        """The node, its keepers, and all below them."""
        found = []
        for pid in all_pids():
            with suppress(OSError):
                if Path(f"/proc/{pid}/exe").readlink().is_relative_to(self.node.site.prefix):
                    found += [pid, *descendants(pid)]
        return found

    def hearts(self):
        """For each jail that has come so far, the pid whose death is that of the machine."""
        handles = self.jails()
        found = {}
        for pid in all_pids():
            cgroups = read_proc(pid, "cgroup")
            handle = next((handle for handle in handles if handle in cgroups), None)
            if handle and name_of(pid) in HEARTS and name_of(status(pid).get("PPid")) == "bwrap":
                found[handle] = pid
        return found

    def expect_jails(self, handles):
        """With `keep_warm` there may be spare VMMs too, which look like any other."""
        if self.node.config["plugins"]["pool"]["keep_warm"]:
            until_equal(lambda: self.jails() & handles, handles, "jails")
        else:
            until_equal(self.jails, handles, "jails")

    def expect_snapshots(self, ids):
        """Those in the store may have a working copy, and nothing else may."""
        data = self.node.data_dir
        until_equal(lambda: names_in(data / "plugins/dir/v1"), ids, "store entries")
        until_equal(lambda: names_in(data / "snapshots/v1") - ids, set(), "stray snapshots")

    def expect_nothing(self):
        """For when all has been deleted. It stops the node, whose next start would sweep."""
        self.expect_jails(set())
        self.expect_snapshots(set())
        until_equal(lambda: names_in(self.node.data_dir / "volumes/v1"), set(), "volumes")
        until_equal(self.deleted_open_files, [], "deleted files that the node keeps open")

        assert self.node.stop() == 0, self.node.log()
        until_equal(self.jails, set(), "jails")
        until_equal(lambda: list(filter(is_alive, self.processes())), [], "processes")
        until_equal(self.kernel_objects, [], "cgroups, mounts and loop devices")

    def deleted_open_files(self):
        files = []
        for link in Path(f"/proc/{self.node.process.pid}/fd").iterdir():
            with suppress(OSError):
                files.append(link.readlink())
        ours = (file for file in files if file.is_relative_to(self.node.data_dir))
        return [file for file in ours if file.name.endswith(" (deleted)")]

    def kernel_objects(self):
        """A cgroup also stands for any process that has outlived its keeper."""
        held = [folder for folder, _, _ in os.walk("/sys/fs/cgroup")]
        held += read_proc("self", "mountinfo").splitlines()
        for backing_file in Path("/sys/block").glob("loop*/loop/backing_file"):
            with suppress(OSError):
                held.append(backing_file.read_text())
        return [thing for thing in held if any(handle in thing for handle in self.seen)]
