"""What differs when the VMM is Firecracker. The rest of the suite runs on it too."""

import signal
import subprocess
from pathlib import Path

import pytest
from harness.machines import machine_folder
from harness.node import Node
from harness.probes import jailed_processes, name_of
from harness.snapshots import Counter
from harness.targets import config_for

pytestmark = pytest.mark.targets("firecracker-root")


@pytest.fixture
def own_node(node, home, target):
    with Node(node.site, home, config_for(target)) as running:
        yield running


def restart(node, **microvm):
    assert node.stop() == 0
    node.config["plugins"]["microvm"] |= microvm
    node.start()


def test_it_is_preferred_and_doctor_says_so(node, box, home):
    assert "firecracker" in map(name_of, jailed_processes(node.process))
    assert (box.record["transport"], box.record["source"]) == ("vsock-unix", "clone")

    report = node.site.run(["doctor", "--config", node.home / "config.json"], home).stdout.decode()
    (line,) = (line for line in report.splitlines() if "microvm VMM" in line)
    assert line.endswith("firecracker")


def test_each_snapshot_of_one_guest_holds_all_that_it_has_written(box):
    counter = Counter(box)
    checkpoints = []
    for _ in range(3):
        counter.add(box, 1)
        checkpoints.append(box.checkpoint())

    for count, checkpoint in enumerate(checkpoints, 1):
        with box.api.create(checkpoint=checkpoint["id"]) as branch:
            assert counter.add(branch, 0) == count
        box.api.delete("checkpoints", checkpoint["id"]).ok(204)


def test_the_vmm_cannot_reach_the_sockets_that_the_node_dials(node, box):
    box.output("true")
    for pid in jailed_processes(node.process):
        if (own := Path(f"/proc/{pid}/root/vm/own")).exists():
            assert not [path for path in own.iterdir() if path.is_socket()]


def test_a_guest_that_a_killed_node_left_stopped_goes_on(own_node):
    box = own_node.api.create()
    counter = Counter(box)
    counter.add(box, 1)
    folder = machine_folder(own_node, box)
    own_node.stop(signal.SIGKILL)

    pause = ["--request", "PATCH", "--data", '{"state": "Paused"}', "http://localhost/vm"]
    subprocess.run(["curl", "--fail", "--unix-socket", "api.sock", *pause], cwd=folder, check=True)

    own_node.start()
    box.api = own_node.api
    assert counter.add(box, 1) == 2
    assert counter.add(box.fork()[0], 1) == 3


def test_sandboxes_and_snapshots_stay_with_the_vmm_that_made_them(own_node):
    first = own_node.api.create()
    counter = Counter(first)
    counter.add(first, 1)
    first.output("echo kept >file")
    memory, disk = first.checkpoint(), first.checkpoint(contents="disk")

    restart(own_node, vmm="qemu")
    first.api = own_node.api
    assert counter.add(first, 1) == 2
    branch = own_node.api.create(checkpoint=memory["id"])
    assert (branch.record["transport"], counter.add(branch, 0)) == ("vsock-unix", 1)

    of_qemu = own_node.api.create(checkpoint=disk["id"])
    assert (of_qemu.record["transport"], of_qemu.output("cat file")) == ("serial", "kept\n")
    layered = of_qemu.checkpoint()

    restart(own_node, vmm="auto")
    assert own_node.api.create(checkpoint=layered["id"]).record["transport"] == "serial"

    restart(own_node, firecracker="no-such-program")
    assert "firecracker" in own_node.api.try_create(checkpoint=memory["id"]).refused(
        409, "conflict"
    )
