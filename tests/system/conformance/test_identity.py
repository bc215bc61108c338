"""Each sandbox is a machine of its own, even when many come from one snapshot."""

import functools
import time
from contextlib import ExitStack

import pytest
from harness.waiting import eventually

MARKS = {
    "host_name": "cat /etc/hostname",
    "machine_id": "cat /etc/machine-id",
    "boot_id": "cat /proc/sys/kernel/random/boot_id",
    "entropy": "od -An -N16 -tx8 /dev/urandom",
}


@functools.cache
def marks_of_three(node):
    line = "; ".join(f"echo $({command})" for command in MARKS.values())
    with ExitStack() as stack:
        boxes = [stack.enter_context(node.api.create()) for _ in range(3)]
        return [dict(zip(MARKS, box.output(line).splitlines(), strict=True)) for box in boxes]


def test_the_host_name_is_the_id_and_resolves(box):
    assert box.output("uname -n; cat /etc/hostname").split() == [box.id, box.id]
    assert box.output(["getent", "hosts", box.id]).startswith("127.")


@pytest.mark.core
@pytest.mark.parametrize("mark", MARKS)
def test_three_sandboxes_share_no_identity_and_no_randomness(node, mark):
    assert len({marks[mark] for marks in marks_of_three(node)} - {""}) == 3


@pytest.mark.core
@pytest.mark.backend("microvm")
@pytest.mark.usefixtures("box")
def test_a_clone_of_an_old_snapshot_has_the_right_time(node):
    manifests = node.site.cache.glob("goldens/*/*/manifest.json")
    newest = max(manifest.stat().st_mtime for manifest in manifests)
    eventually(lambda: time.time() > newest + 10)

    with node.api.create() as clone:
        before = time.time()
        guest_time = float(clone.output(["date", "+%s.%N"]))
        assert before - 1 < guest_time < time.time() + 1
        assert clone.record["source"] == "clone"


def test_sandboxes_do_not_see_each_others_files_or_processes(node, box):
    look = "cat {/work,/tmp,/dev/shm,/etc,/usr}/mark; pgrep -x sleep; find /etc/issue"
    with node.api.create() as earlier:
        box.output("echo x | tee {/work,/tmp,/dev/shm,/etc,/usr}/mark; rm /etc/issue; sleep 3000 &")
        assert earlier.exec(look)["stdout"] == "/etc/issue\n"
    with node.api.create() as later:
        assert later.exec(look)["stdout"] == "/etc/issue\n"
