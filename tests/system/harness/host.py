"""Looking at a node's sandboxes from the host."""

from pathlib import Path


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


def jail_folders(data_dir):
    """One for each machine, whether claimed, warm or spare."""
    folders = data_dir.glob("**/plugins/*/*/")
    return sorted(one for one in folders if one.parent.name in ("microvm", "namespace"))
