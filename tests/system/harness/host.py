"""Looking at a node's sandboxes from the host."""

import glob
from pathlib import Path

BACKENDS = ("container", "microvm", "namespace")


def read_proc(pid, name):
    """Empty if the process has gone."""
    try:
        return Path(f"/proc/{pid}/{name}").read_text(errors="replace")
    except OSError:
        return ""


def status(pid):
    pairs = (line.partition(":") for line in read_proc(pid, "status").splitlines())
    return {name: value.strip() for name, _, value in pairs}


def is_alive(pid):
    return status(pid).get("State", "Z")[0] not in "ZX"


def descendants(pid):
    """Each parent comes before its children."""
    found = []
    for task in Path(f"/proc/{pid}/task").glob("*"):
        for child in map(int, read_proc(pid, f"task/{task.name}/children").split()):
            found += [child, *descendants(child)]
    return found


def cgroup_of(pid, controller):
    """The folder, in the v1 hierarchy of the controller or else in v2."""
    memberships = [line.split(":", 2) for line in read_proc(pid, "cgroup").splitlines()]
    paths = {name: path for _, names, path in memberships for name in names.split(",")}
    hierarchy = controller if controller in paths else ""
    return Path(f"/sys/fs/cgroup/{hierarchy}{paths[hierarchy]}")


def cgroup_limit(pid, controller, *files):
    paths = (cgroup_of(pid, controller) / name for name in files)
    return int(next(filter(Path.exists, paths)).read_text().split()[0])


def jail_folders(data_dir):
    """One for each machine, whether claimed, warm or spare."""
    # Unlike Path.glob, this passes over a folder that is removed meanwhile.
    found = glob.iglob("**/plugins/*/*/", root_dir=data_dir, recursive=True)  # noqa: PTH207
    folders = (data_dir / one for one in found)
    return sorted(one for one in folders if one.parent.name in BACKENDS)
