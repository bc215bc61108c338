"""A container lasts as long as its sandbox, whoever is killed."""

import os
import signal

import pytest
from cli.support import LINGER, Cli
from container.support import cause_of_loss, container_ids, engine_config, on_each_runtime, on_runsc
from harness.api import Sandbox
from harness.duplex import LiveCommand
from harness.host import descendants, is_alive, jail_folders
from harness.machines import write_config
from harness.probes import count_processes, name_of
from harness.waiting import eventually
from pool.support import pool_status, wait_for_stock

ONE_WARM = {"pools": [{"warm": 1}]}


def is_cleared(engine, data_dir):
    return not jail_folders(data_dir) and not container_ids(engine)


@on_each_runtime
def test_no_container_is_left_by_the_time_a_delete_is_answered(engine, node, box):
    box.output("trap '' TERM; setsid sleep 3000 &")
    assert len(container_ids(engine)) == 1

    box.remove()
    assert is_cleared(engine, node.data_dir)


@on_each_runtime
def test_a_sandbox_outlives_its_node_however_that_ends(engine, start_node):
    node = start_node(engine_config(engine.socket))
    box = node.api.create()
    pid = box.output("echo text >note; sleep 3000 & echo $!").strip()

    for how in (signal.SIGTERM, signal.SIGKILL):
        with LiveCommand(box, ["yes"]) as command:
            command.read(1000)
            node.stop(how)
        node.start()

        box = Sandbox(node.api, box.record)
        assert box.output(f"cat /proc/{pid}/comm note") == "sleep\ntext\n"
        eventually(lambda box=box: count_processes(box, "yes") == 0)


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGKILL], ids=lambda s: s.name)
def test_a_pool_refills_and_only_its_claimed_container_outlives_the_node(engine, start_node, how):
    node = start_node(engine_config(engine.socket, pool=ONE_WARM))
    wait_for_stock(node, 1)
    claimed = container_ids(engine)

    box = node.api.create(env={"MINE": "yes"})
    assert (box.record["source"], pool_status(node)["hits"]) == ("warm", 1)
    assert box.output("echo $MINE $HOSTNAME") == f"yes {box.id}\n"
    wait_for_stock(node, 1)
    assert len(container_ids(engine)) == 2

    node.stop(how)
    eventually(lambda: container_ids(engine) == claimed)
    node.config["plugins"]["pool"] = {"pools": []}
    node.start()
    assert Sandbox(node.api, box.record).output("echo here") == "here\n"


def test_killing_cloche_run_leaves_no_container(site, home, engine):
    cli = Cli(site, home, {"CLOCHE_CONFIG": write_config(home, engine_config(engine.socket))})
    with cli.started("run", "--", *LINGER) as process:
        assert len(container_ids(engine)) == 1
        os.killpg(process.pid, signal.SIGKILL)
    eventually(lambda: is_cleared(engine, home / "data"))


@on_each_runtime
def test_killing_its_keeper_leaves_no_container(engine, node, box):
    box.output("setsid sleep 3000 &")
    inside = engine.processes_of(box)
    (keeper,) = (
        pid for pid in descendants(node.process.pid) if "cloche-container".startswith(name_of(pid))
    )

    os.kill(keeper, signal.SIGKILL)
    assert "keeper was killed" in cause_of_loss(box)
    eventually(lambda: is_cleared(engine, node.data_dir) and not any(map(is_alive, inside)))


@on_each_runtime
def test_a_container_that_is_killed_from_outside_is_reported_lost(engine, node, box):
    engine.run("kill", *engine.ids_of(box))

    assert "the container has ended" in cause_of_loss(box)
    eventually(lambda: is_cleared(engine, node.data_dir))
    with node.api.create() as another:
        assert another.output("echo here") == "here\n"


@on_runsc
def test_under_gvisor_a_workload_that_passes_its_memory_ends_its_sandbox(engine, node):
    box = node.api.create(memory_mb=128)
    hog = ["dd", "if=/dev/zero", "of=/dev/null", "bs=256M", "count=1", "iflag=fullblock"]

    box.try_exec(hog).refused(410, "sandbox_lost")
    eventually(lambda: is_cleared(engine, node.data_dir))
