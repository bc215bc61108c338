"""Idle policies hibernate a sandbox, and later archive it to the store."""

import time

from harness.duplex import LiveCommand
from harness.snapshots import folders_in, let_pass, vmm_of
from harness.waiting import eventually
from snapshots.support import own_node, restart, stopped

NO_STORE = {"enabled": False}


def until(box, state):
    eventually(lambda: box.state() == state)


def test_calls_keep_it_awake_and_a_background_process_does_not(node):
    box = node.api.create(backend="microvm", hibernate_after_seconds=0.7)
    with LiveCommand(box, "echo up; head -n1") as command:
        command.read(3)
        vmm = vmm_of(node, box)
        let_pass(0.9)
        command.send(b"\n")
        command.result()

    began = time.time()
    while time.time() < began + 0.9:
        box.get("/etc/hosts")
    assert vmm_of(node, box) == vmm

    box.output("while sleep 0.1; do :; done & echo $! >unsynced")
    until(box, "hibernated")
    assert box.output("cat /proc/$(<unsynced)/comm") == "bash\n"
    until(box, "hibernated")


def test_an_archived_sandbox_is_in_the_store_alone_and_wakes_from_it(site, home):
    store = home / "elsewhere"
    with own_node(site, home, dir={"path": str(store)}) as node:
        box = node.api.create(backend="microvm", archive_after_seconds=0.2)
        pid = box.output("echo unsynced >note; sleep 3000 & echo $!").strip()
        box.hibernate()

        until(box, "archived")
        eventually(lambda: not folders_in(node.data_dir / "snapshots"))
        assert len(folders_in(store)) == 1
        restart(node)
        assert box.hibernate()["state"] == "archived"

        assert box.output(f"cat note /proc/{pid}/comm") == "unsynced\nsleep\n"
        assert box.state() == "running"
        eventually(lambda: not folders_in(store))

        box.hibernate()
        until(box, "archived")
        box.remove()
        eventually(lambda: not folders_in(store))


def test_the_configs_policy_applies_where_it_can_and_a_create_can_refuse_it(site, home):
    with own_node(site, home) as node:
        with stopped(node):
            node.config["defaults"]["hibernate_after_seconds"] = 0.2
        awake = [node.api.create(), node.api.create(backend="microvm", hibernate_after_seconds=0)]

        until(node.api.create(backend="microvm"), "hibernated")
        assert [box.state() for box in awake] == ["running", "running"]


def test_without_a_store_only_archiving_is_refused(site, home):
    with own_node(site, home, dir=NO_STORE) as node:
        reply = node.api.try_create(backend="microvm", archive_after_seconds=60)
        assert "store" in reply.refused(422, "unsupported")

        box = node.api.create()
        box.output("echo kept >note")
        checkpoint = box.checkpoint()["id"]
        restart(node)
        assert node.api.create(checkpoint=checkpoint).output("cat note") == "kept\n"
