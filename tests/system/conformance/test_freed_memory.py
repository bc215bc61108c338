"""Memory that a guest frees goes back to the host, and all that it still uses stays."""

import random
import time

import pytest
from harness.duplex import LiveCommand
from harness.host import status
from harness.probes import MIB, ending
from harness.snapshots import Counter, cleared, vmm_of  # noqa: F401
from harness.waiting import eventually

# Only QEMU has the device through which a guest tells of free pages.
pytestmark = [
    pytest.mark.targets("microvm-root", "microvm-tuned"),
    pytest.mark.usefixtures("cleared"),
]

TOUCHED_MIB = 200

# It holds its memory until its stdin ends.
HOG = f"""
import mmap, sys
memory = mmap.mmap(-1, {TOUCHED_MIB} << 20, mmap.MAP_PRIVATE)
memory[::4096] = b"x" * (len(memory) // 4096)
print("full", flush=True)
sys.stdin.read()
"""


def private_mib(pid):
    """What the VMM shares with its golden is a file's, and so does not count."""
    return int(status(pid)["RssAnon"].split()[0]) // 1024


def test_a_clone_gives_back_what_it_frees_and_keeps_the_rest(node, box):
    assert box.record["source"] == "clone"
    vmm = vmm_of(node, box)
    counter = Counter(box)
    counter.add(box, 40)
    before = private_mib(vmm)

    # The file is written meanwhile, so that its pages lie next to those that will go.
    with LiveCommand(box, ["python3", "-S", "-c", HOG]) as hog:
        assert hog.read(5) == b"full\n"
        content = random.randbytes(MIB)
        box.put("/dev/shm/kept", content).ok()
        peak = private_mib(vmm)
        hog.end_body()
        assert ending(hog.result()) == ("exited", 0)
    freed = time.monotonic()

    assert peak - before > 0.9 * TOUCHED_MIB
    eventually(lambda: peak - private_mib(vmm) > 0.85 * TOUCHED_MIB)
    seconds = time.monotonic() - freed
    print(f"private MiB: {before}, then {peak}, and {private_mib(vmm)} after {seconds:.1f} s")

    for member in (box, *box.fork()):
        assert member.get("/dev/shm/kept").body == content
        assert counter.add(member, 2) == 42
