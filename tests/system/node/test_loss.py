"""A sandbox whose machine dies is reported as lost, with the cause."""

import os
import signal
from concurrent.futures import ThreadPoolExecutor

import pytest
from harness.api import Sandbox
from harness.host import descendants, jail_folders
from harness.machines import Footprint, kill_machines, listed_ids, plain_node
from harness.probes import count_processes, jailed_processes, name_of
from harness.waiting import PATIENCE, eventually


@pytest.fixture
def node(site, home):
    with plain_node(site, home) as node:
        yield node


def cause_of_loss(box):
    eventually(lambda: box.api.request("GET", box.path).status != 200)
    return box.try_exec("true").refused(410, "sandbox_lost")


@pytest.mark.parametrize("backend", ["namespace", "microvm"])
def test_waiting_and_later_callers_are_told_the_cause(node, backend):
    box = node.api.create(backend=backend)
    with ThreadPoolExecutor(1) as thread:
        waiting = thread.submit(box.try_exec, ["sleep", "1000"], timeout_seconds=PATIENCE / 5)
        eventually(lambda: count_processes(box, "sleep"))
        footprint = Footprint(node.process.pid, node.data_dir)
        kill_machines(node)
        assert "killed by signal 9" in waiting.result().refused(410, "sandbox_lost")

    assert "killed by signal 9" in cause_of_loss(box)
    assert listed_ids(node.api) == []
    eventually(lambda: not footprint.remains())
    assert node.api.create(backend=backend).output("echo here") == "here\n"


def test_killing_its_keeper_leaves_nothing_behind(node):
    box = node.api.create()
    box.output("sleep 1000 &")
    footprint = Footprint(node.process.pid, node.data_dir)
    keeper = descendants(node.process.pid)[0]
    assert name_of(keeper) == "cloche-jail"

    os.kill(keeper, signal.SIGKILL)
    assert "keeper was killed" in cause_of_loss(box)
    eventually(lambda: not footprint.remains())
    assert jail_folders(node.data_dir) == []


def test_a_loss_while_no_node_runs_is_found_by_the_next(node):
    record = node.api.create().record
    daemon = jailed_processes(node.process)[0]
    node.stop()
    os.kill(daemon, signal.SIGKILL)
    eventually(lambda: not jail_folders(node.data_dir))

    node.start()
    assert "while its node was not running" in cause_of_loss(Sandbox(node.api, record))
