"""Limits that the host's kernel enforces."""

import re
import resource

from harness import oci
from harness.archives import file
from harness.host import read_proc
from harness.probes import jailed_processes, name_of
from harness.snapshots import VMMS
from harness.waiting import eventually
from images.support import lone_node, new_image
from images.test_interruptions import MANY_FILES, begin_upload

# It prints whether each number can be a descriptor.
TRY_DESCRIPTORS = """
import os, resource, sys

_, most = resource.getrlimit(resource.RLIMIT_NOFILE)
resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
for number in map(int, sys.argv[1:]):
    try:
        print(os.dup2(0, number) == number)
    except OSError:
        print(False)
"""

COUNT_TERMINALS = """
import os

try:
    for count in range(300):
        os.open("/dev/ptmx", os.O_RDWR)
except OSError as error:
    print(count, error.strerror)
"""


def hard_limits(pid):
    return dict(re.findall(r"^Max (.+?)  +\S+ +(\S+)", read_proc(pid, "limits"), re.MULTILINE))


def jailed(node, prefixes):
    pids = jailed_processes(node.process)
    return next((pid for pid in pids if (name_of(pid) or "").startswith(prefixes)), None)


def test_open_files(node, box):
    """A node that may have fewer passes that on."""
    limit = min(65536, resource.prlimit(node.process.pid, resource.RLIMIT_NOFILE)[1])
    tried = box.output(["python3", "-c", TRY_DESCRIPTORS, str(limit - 1), str(limit)])
    assert tried.split() == ["True", "False"]


def test_terminals(box):
    assert box.output(["python3", "-c", COUNT_TERMINALS]) == "256 No space left on device\n"


def test_a_chore(site, home):
    data = oci.archive(new_image(oci.layer(*(file(f"many/{n}") for n in range(MANY_FILES)))))

    def limits_of_chore():
        limits = hard_limits(jailed(node, "cloche"))
        return limits.get("address space", "unlimited") != "unlimited" and limits

    with lone_node(site, home) as node, begin_upload(node, "app", data, len(data)):
        limits = eventually(limits_of_chore)
    assert (limits["address space"], limits["processes"]) == (str(4 << 30), "256")


def test_a_vmm(node):
    with node.api.create(backend="microvm"):
        assert hard_limits(jailed(node, VMMS))["processes"] == "256"
