"""What the tests of forks, checkpoints, hibernation and volumes share."""

import time
from datetime import datetime

import pytest

from harness.host import read_proc
from harness.machines import machine_folder
from harness.probes import jailed_processes, name_of
from harness.processes import Process, start
from harness.waiting import IN_RIG, eventually

# The most that each backend's snapshots hold.
MOST = {"namespace": "disk", "microvm": "memory", "container": "disk"}

VMMS = ("qemu", "firecracker")
IDENTITY = ("host_name", "machine_id", "boot_id")

COUNTER = """
import sys, time
read = lambda path: open(path).read().strip()
count = 0
for line in sys.stdin:
    count += int(line)
    with open("/dev/urandom", "rb") as source:
        entropy = source.read(16).hex()
    identity = ["/proc/sys/kernel/hostname", "/etc/machine-id", "/proc/sys/kernel/random/boot_id"]
    print(count, time.time(), entropy, *map(read, identity), flush=True)
"""

# In seconds. A guest is behind by as long as the time took to reach it.
CLOCK_LAG = 10 if IN_RIG else 1


class Counter:
    """A Python process whose count is only in its memory. It goes on in copies of its sandbox."""

    def __init__(self, sandbox):
        self.record = start(sandbox, ["python3", "-S", "-c", COUNTER]).record
        self.add(sandbox, 0)

    def report(self, sandbox, amount):
        """Adds to the count in this sandbox, checks its clock, and returns what it sees."""
        process = Process(sandbox, self.record)
        before = time.time()
        with process.attach(offset=process.log()["next_offset"]) as attachment:
            process.write(b"%d\n" % amount).ok()
            count, clock, *rest = attachment.read_line().split()

        assert before - CLOCK_LAG < float(clock) < time.time() + 1, (before, clock)
        return {"count": int(count), **dict(zip(("entropy", *IDENTITY), rest, strict=True))}

    def add(self, sandbox, amount):
        return self.report(sandbox, amount)["count"]


def assert_all_differ(reports):
    for name in ("entropy", *IDENTITY):
        assert len({report[name] for report in reports}) == len(reports), reports


def seconds_left(record):
    return datetime.fromisoformat(record["expires_at"]).timestamp() - time.time()


def let_pass(seconds, since=None):
    """For tests of time itself."""
    time.sleep(max(0, (since or time.time()) + seconds - time.time()))


def using(name, path="/data", read_only=False):
    """An entry of a sandbox's `volumes`."""
    return {"name": name, "path": path, "read_only": read_only}


def vmm_of(node, sandbox):
    """Its pid on the host."""
    handle = machine_folder(node, sandbox).name
    vmms = (pid for pid in jailed_processes(node.process) if (name_of(pid) or "").startswith(VMMS))
    (pid,) = (pid for pid in vmms if handle in read_proc(pid, "mountinfo"))
    return pid


def folders_in(place):
    """Of a place whose entries are at v1/ID."""
    return sorted(place.glob("v1/*/"))


def stored_folders(node):
    """Of snapshots, in the data folder and the default store, and of volumes."""
    places = ("snapshots", "plugins/dir", "volumes")
    return [folder for place in places for folder in folders_in(node.data_dir / place)]


def clear(node):
    """Deletes all that the node has, of which nothing may then be left on its disk."""
    kinds = {"sandboxes": "id", "checkpoints": "id", "templates": "name", "volumes": "name"}
    for kind, key in kinds.items():
        for record in node.api.all(kind):
            assert node.api.delete(kind, record[key]).status in (204, 404, 410)
    eventually(lambda: not stored_folders(node))


@pytest.fixture
def cleared(node):
    """For tests on a shared node, which then need delete nothing themselves."""
    yield
    clear(node)
