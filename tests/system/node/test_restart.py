"""Claimed sandboxes outlive `cloche serve`, and warm ones end with it."""

import signal

import pytest
from harness.api import Api, Sandbox
from harness.duplex import LiveCommand
from harness.host import jail_folders
from harness.machines import Footprint, listed_ids, machine_folder, plain_node
from harness.probes import count_processes
from harness.waiting import eventually
from pool.support import pool_node, wait_for_stock

either_way = pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGKILL], ids=lambda s: s.name)
each_backend = pytest.mark.parametrize("backend", ["namespace", "microvm"])


def restart(node, how, box):
    """Returns the sandbox as its own token reaches it on the new node."""
    assert node.stop(how) == (0 if how == signal.SIGTERM else -how)
    node.start()
    return Sandbox(Api(node.api.url, box.record["token"]), box.record)


@each_backend
@either_way
def test_a_sandbox_keeps_its_processes_files_token_and_lease(site, home, backend, how):
    with plain_node(site, home) as node:
        box = node.api.create(backend=backend, env={"KEPT": "yes"}, labels={"a": "b"})
        box.put("note", b"text").ok()
        pid = box.output("sleep 1000 & echo $!").strip()
        record = node.api.request("POST", f"{box.path}/lease", {"ttl_seconds": 7777}).ok()
        footprint = Footprint(node.process.pid, node.data_dir)

        box = restart(node, how, box)
        assert box.api.request("GET", box.path).ok() == record
        assert box.output(f"echo $KEPT; cat /proc/{pid}/comm note") == "yes\nsleep\ntext"

    eventually(lambda: not footprint.remains())
    assert jail_folders(node.data_dir) == []


@each_backend
@either_way
def test_a_command_in_flight_ends_and_the_next_one_works(site, home, backend, how):
    with plain_node(site, home) as node:
        box = node.api.create(backend=backend)
        with LiveCommand(box, ["yes"]) as command:
            command.read(1000)
            box = restart(node, how, box)

        assert box.output("echo next") == "next\n"
        eventually(lambda: count_processes(box, "yes") == 0)


@either_way
def test_warm_sandboxes_end_with_the_node_and_a_claimed_one_does_not(site, home, how):
    with pool_node(site, home, warm=2) as node:
        wait_for_stock(node, 2)
        box = node.api.create()
        wait_for_stock(node, 2)
        footprint = Footprint(node.process.pid, node.data_dir)
        claimed = machine_folder(node, box)

        node.stop(how)
        eventually(lambda: jail_folders(node.data_dir) == [claimed])
        node.start()
        assert Sandbox(node.api, box.record).output("echo here") == "here\n"
    eventually(lambda: not footprint.remains())


def test_a_lease_runs_out_under_the_next_node(site, home):
    with plain_node(site, home) as node:
        box = node.api.create()
        with LiveCommand(box, "echo; sleep 1000") as holder:
            holder.read(1)
            node.api.request("POST", f"{box.path}/lease", {"ttl_seconds": 0.01}).ok()
            box = restart(node, signal.SIGKILL, box)

        eventually(lambda: not jail_folders(node.data_dir))
        box.try_exec("true").refused(410, "sandbox_expired")


def test_idempotency_keys_and_the_count_of_sandboxes_survive(site, home):
    with plain_node(site, home, {"max_sandboxes": 1}) as node:
        retry = ("POST", "/v1/sandboxes", {}, {"Idempotency-Key": "key"})
        box = Sandbox(node.api, node.api.request(*retry).ok(201))
        restart(node, signal.SIGKILL, box)

        assert node.api.request(*retry).ok(201) == box.record
        node.api.request("POST", "/v1/sandboxes").refused(503, "no_capacity")


def test_a_create_that_was_cut_short_leaves_nothing(site, home):
    with pool_node(site, home, warmup=[["sleep", "1000"]]) as node:
        connection = node.api.connect()
        connection.request("POST", "/v1/sandboxes", headers=node.api.headers())
        eventually(lambda: jail_folders(node.data_dir))

        node.stop(signal.SIGKILL)
        connection.close()
        node.start()
        assert (listed_ids(node.api), jail_folders(node.data_dir)) == ([], [])
