"""What a sandbox says that it uses."""

import pytest
from harness.probes import MIB
from harness.processes import start

HOLD_MEMORY = f'$held = "x"; $held x= {32 * MIB}; syswrite STDOUT, "held\\n"; sleep'
BURN_CPU = r"""
do { $sum += $_ for 1 .. 10000 } until (times)[0] + (times)[1] >= 0.3;
syswrite STDOUT, "burnt\n";
"""


def usage(box):
    return box.api.request("GET", f"{box.path}/usage").ok()


def test_a_fresh_sandbox_uses_next_to_nothing_whatever_its_neighbour_does(node, box):
    with node.api.create() as neighbour:
        start(neighbour, ["perl", "-e", HOLD_MEMORY]).first_line()
        used = usage(box)

    assert used["processes"] == 0
    assert used["memory_bytes"] < MIB
    assert used["disk_bytes"] < 16 * MIB
    assert used["disk_free_bytes"] > 0


def test_memory_and_processes_are_counted_while_they_last(box, target):
    holder = start(box, ["perl", "-e", HOLD_MEMORY])
    holder.first_line()
    box.output("head -c 8M /dev/zero >/dev/shm/file")
    during = usage(box)
    assert during["processes"] == 1

    # gVisor does not tell a process's own pages from those of its program.
    most = 56 if target.isolation == "gvisor" else 48
    assert 40 * MIB <= during["memory_bytes"] < most * MIB

    holder.remove()
    box.output("rm /dev/shm/file")
    after = usage(box)
    assert (after["processes"], after["memory_bytes"] < MIB) == (0, True)


def test_cpu_time_is_counted_while_a_process_runs_and_after_it_has_gone(box):
    before = usage(box)["cpu_seconds"]
    burner = start(box, ["perl", "-e", BURN_CPU + "sleep"])
    burner.first_line()
    during = usage(box)["cpu_seconds"]
    assert 0.25 < during - before < 3

    burner.remove()
    box.output(["perl", "-e", BURN_CPU])
    assert 0.25 < usage(box)["cpu_seconds"] - during < 3


# A disk with no bound has the host's free space, which others change.
@pytest.mark.usefixtures("bounded_disk")
def test_what_is_free_is_what_is_left_of_the_disk(box):
    before = usage(box)["disk_free_bytes"]
    assert before <= box.record["disk_mb"] * MIB

    box.output("head -c 16M /dev/zero >file; sync file")
    assert 16 * MIB <= before - usage(box)["disk_free_bytes"] < 18 * MIB


def test_the_disk_fills_and_empties(box):
    before = usage(box)
    box.output("head -c 16M /dev/zero >file; sync file")
    during = usage(box)
    assert 15 * MIB < during["disk_bytes"] - before["disk_bytes"] < 18 * MIB

    box.output("rm file; sync -f .")
    assert usage(box)["disk_bytes"] - before["disk_bytes"] < 2 * MIB
