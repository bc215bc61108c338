"""However `run` ends, it leaves nothing."""

import os
import signal
from concurrent.futures import ThreadPoolExecutor

import pytest
from cli.support import LINGER
from harness.host import jail_folders
from harness.machines import Footprint, listed_ids
from harness.probes import count_processes, name_of
from harness.waiting import PATIENCE, eventually

each_backend = pytest.mark.parametrize("backend", ["namespace", "microvm"])


def files_of(cli):
    return list((cli.home / "data").glob("private/*"))


@each_backend
def test_nothing_is_left_by_the_time_it_exits(alone, backend):
    line = "setsid sleep 1000 & echo started; cat"
    with alone.started("run", "--backend", backend, "--", "sh", "-c", line) as process:
        footprint = Footprint(process.pid, alone.home / "data")
        process.stdin.close()
        assert process.wait(PATIENCE) == 0
    assert files_of(alone) == []
    eventually(lambda: not footprint.remains())


@pytest.mark.parametrize(
    "how", [signal.SIGINT, signal.SIGHUP, signal.SIGKILL], ids=lambda s: s.name
)
@each_backend
def test_a_signal_to_the_job_leaves_nothing_running(alone, backend, how):
    with alone.started("run", "--backend", backend, "--", *LINGER) as process:
        footprint = Footprint(process.pid, alone.home / "data")
        os.killpg(process.pid, how)
        assert process.wait(PATIENCE) == -how
        assert process.stderr.read() == b""

    eventually(lambda: not footprint.remains())
    assert how == signal.SIGKILL or files_of(alone) == []


@pytest.mark.parametrize("victims", [["cloche"], ["cloche", "cloched"]], ids=" and ".join)
@each_backend
def test_after_sigkill_nothing_runs_and_stale_files_go_at_the_next_start(alone, backend, victims):
    with alone.started("run", "--backend", backend, "--", *LINGER) as process:
        footprint = Footprint(process.pid, alone.home / "data")
        pids = [pid for pid in (process.pid, *footprint.pids) if name_of(pid) in victims]
        assert len(pids) == len(victims)
        # Stopped first, so that neither can clean up after the other.
        for how in (signal.SIGSTOP, signal.SIGKILL):
            for pid in reversed(pids):
                os.kill(pid, how)

    eventually(lambda: not footprint.remains())
    alone.output("run", "--", "true")
    assert files_of(alone) == []


def test_when_its_node_is_killed_it_says_so_and_leaves_nothing(alone):
    with alone.started("run", "--", *LINGER) as process:
        footprint = Footprint(process.pid, alone.home / "data")
        os.kill(footprint.pids[0], signal.SIGKILL)
        assert process.wait(PATIENCE) == 125
        assert b"closed the connection" in process.stderr.read()

    eventually(lambda: not footprint.remains())
    assert files_of(alone) == []


def test_several_run_at_once_without_disturbing_each_other(alone):
    with alone.started("run", "--", "sh", "-c", "echo started; cat") as first:
        with ThreadPoolExecutor(8) as threads:
            outputs = threads.map(lambda n: int(alone.output("run", "--", "echo", n)), range(16))
            assert list(outputs) == list(range(16))
        assert first.communicate(b"still here", PATIENCE) == (b"still here", b"")
    assert files_of(alone) == []


def test_on_a_shared_node_it_deletes_its_sandbox(node, client):
    assert client.run("run", "--", "false").returncode == 1
    client.complaint(125, "run", "--cwd", "/absent", "--", "true")
    assert (listed_ids(node.api), jail_folders(node.data_dir), files_of(client)) == ([], [], [])


def test_ctrl_c_on_a_shared_node_deletes_its_sandbox(node, client):
    with client.started("run", "--", *LINGER) as process:
        os.killpg(process.pid, signal.SIGINT)
        assert process.wait(PATIENCE) == -signal.SIGINT
        assert process.stderr.read() == b""
    assert listed_ids(node.api) == []


def test_after_sigkill_on_a_shared_node_its_lease_ends_the_sandbox(node, client):
    with client.started("run", "--ttl", "2", "--", *LINGER) as process:
        process.kill()
    eventually(lambda: not jail_folders(node.data_dir))
    assert listed_ids(node.api) == []


def test_ctrl_c_on_exec_ends_the_command_but_not_the_sandbox(node, client):
    with node.api.create() as box, client.started("exec", box.id, "--", *LINGER) as process:
        eventually(lambda: count_processes(box, "sleep"))
        os.killpg(process.pid, signal.SIGINT)
        assert process.wait(PATIENCE) == -signal.SIGINT
        eventually(lambda: count_processes(box, "sleep") == 0)
