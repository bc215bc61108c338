"""Questions about a node and its sandboxes that many tests ask."""

from pathlib import Path

from harness.host import descendants, status

MIB = 1 << 20


def ending(result):
    return result["outcome"], result["exit_code"]


def count_processes(sandbox, name):
    return int(sandbox.exec(["pgrep", "--count", "--exact", name])["stdout"])


def stat_line(form, paths):
    """A shell line that prints a line for each path, in a form of `find -printf`.

    Under Debian's gVisor `stat` fails, and so does `ls` if it is given a path.
    """
    return f"find {paths} -maxdepth 0 -printf '{form}\\n'"


def name_of(pid):
    return status(pid).get("Name")


def jailed_processes(process):
    """Host pids of all that runs inside the jails of a `cloche`: daemons, workloads and VMMs."""
    jails = [pid for pid in descendants(process.pid) if name_of(pid) == "bwrap"]
    inside = {pid for jail in jails for pid in descendants(jail)}
    return sorted(pid for pid in inside if name_of(pid) not in ("bwrap", None))


class MemoryWatch:
    """How far the node's resident memory has ever risen since this was made."""

    def __init__(self, node):
        self.pid = node.process.pid
        self.start = self.bytes("VmRSS")
        Path(f"/proc/{self.pid}/clear_refs").write_text("5")  # Forgets the peak so far.

    def bytes(self, field):
        return int(status(self.pid)[field].split()[0]) * 1024

    def growth(self):
        return self.bytes("VmHWM") - self.start
