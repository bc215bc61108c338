"""Making, finding, measuring and ending sandboxes."""

import re
from datetime import UTC, datetime, timedelta

import pytest
from harness.waiting import eventually

from .support import output, seconds_left

MEBIBYTE = 1 << 20


def test_a_sandbox_has_e2bs_defaults(e2b, box):
    info = box.get_info()
    assert re.fullmatch("[a-z0-9]+", box.sandbox_id)
    assert (info.sandbox_id, info.name, info.metadata) == (box.sandbox_id, "base", {})
    assert info.state == e2b.SandboxState.RUNNING and box.is_running()
    assert (info.lifecycle["on_timeout"], info.lifecycle["auto_resume"]) == ("kill", False)
    assert (info.end_at - info.started_at).total_seconds() == pytest.approx(300, abs=10)
    assert abs(datetime.now(UTC) - info.started_at) < timedelta(minutes=1)


def test_it_gets_what_was_asked_for(e2b):
    metadata = {"job": "a b&c=d", "größe": "✓"}
    box = e2b.Sandbox.create(
        timeout=1000, metadata=metadata, envs={"COLOUR": "teal"}, cpu_count=2, memory_mb=256
    )

    info = box.get_info()
    assert (info.metadata, info.cpu_count, info.memory_mb) == (metadata, 2, 256)
    assert seconds_left(box) == pytest.approx(1000, abs=10)
    assert output(box, "echo $COLOUR") == "teal\n"


def test_both_apis_see_the_same_sandboxes(e2b, node):
    ours = e2b.Sandbox.create(metadata={"job": "report"})
    assert node.native().get("sandboxes", ours.sandbox_id).ok()["labels"]["job"] == "report"

    native = node.native().create(labels={"job": "native"})
    native.put("/tmp/note", b"from the other side").ok()
    theirs = e2b.Sandbox.connect(native.id)
    assert theirs.get_info().metadata == {"job": "native"}
    assert output(theirs, "cat /tmp/note", user="root") == "from the other side"


@pytest.mark.parametrize("metadata", [{"e2b.template": "mine"}, {"long": "x" * 257}])
def test_metadata_that_no_label_can_hold_is_refused(e2b, metadata):
    with pytest.raises(e2b.SandboxException, match=r"^(400.*reserved|413.*256)"):
        e2b.Sandbox.create(metadata=metadata)


def test_an_idempotency_key_makes_one_sandbox(e2b, node):
    first, second = (e2b.Sandbox.create(idempotency_key="only-once") for _ in range(2))
    assert first.sandbox_id == second.sandbox_id
    assert output(second, "whoami") == "user\n"
    assert len(node.api.all("sandboxes")) == 1


def test_a_volume_outlasts_its_sandbox(e2b, node):
    node.native().create_volume("results", size_mb=16)
    with e2b.Sandbox.create(volume_mounts={"/data": "results"}) as writer:
        assert writer.get_info().volume_mounts == [{"name": "results", "path": "/data"}]
        writer.files.write("/data/answer", "42")

    reader = e2b.Sandbox.create(volume_mounts={"/mnt/old": "results"})
    assert output(reader, "cat /mnt/old/answer") == "42"


def test_connect_reaches_the_same_sandbox_and_only_prolongs_it(e2b):
    box = e2b.Sandbox.create(timeout=500)
    box.files.write("note", "kept")

    assert e2b.Sandbox.connect(box.sandbox_id, timeout=100).files.read("note") == "kept"
    assert seconds_left(box) == pytest.approx(500, abs=10)
    box.connect(timeout=900)
    assert seconds_left(box) == pytest.approx(900, abs=10)


def test_set_timeout_prolongs_and_shortens(e2b, box):
    box.set_timeout(2000)
    assert seconds_left(box) == pytest.approx(2000, abs=10)

    box.set_timeout(1)
    eventually(lambda: not box.is_running())
    with pytest.raises(e2b.SandboxNotFoundException):
        box.get_info()
    assert box.kill() is False


def test_a_killed_sandbox_is_gone_for_every_call(e2b, box):
    assert box.kill() is True
    assert box.kill() is False
    assert box.is_running() is False

    calls = (box.get_info, box.connect, box.get_metrics, box.pause, box.fork, box.create_snapshot)
    for call in (*calls, lambda: box.set_timeout(60), lambda: box.update_network({})):
        with pytest.raises(e2b.SandboxNotFoundException):
            call()
    for call in (box.commands.run, box.files.read, box.files.list):
        with pytest.raises(e2b.SandboxNotRunningException):
            call("x")


def test_a_kill_ends_the_wait_for_a_command(e2b, box):
    command = box.commands.run("sleep 600", background=True)
    box.kill()
    with pytest.raises(e2b.SandboxNotRunningException):
        command.wait()


def test_metrics_are_of_this_moment(e2b):
    box = e2b.Sandbox.create(cpu_count=1, memory_mb=256)
    (idle,) = box.get_metrics()
    assert (idle.cpu_count, idle.mem_total) == (1, 256 * MEBIBYTE)
    assert abs(datetime.now(UTC) - idle.timestamp) < timedelta(minutes=1)

    box.commands.run("head -c 8M /dev/urandom >large; sync large; cp large /dev/shm")
    box.commands.run("while :; do :; done", background=True)
    (busy,) = eventually(lambda: [one for one in box.get_metrics() if one.cpu_used_pct > 0])
    assert idle.cpu_used_pct == 0 and busy.cpu_used_pct <= 100
    assert idle.mem_used + 8 * MEBIBYTE <= busy.mem_used < busy.mem_total
    assert idle.disk_used + 8 * MEBIBYTE <= busy.disk_used < busy.disk_total

    assert box.get_metrics(end=datetime.now(UTC) - timedelta(hours=1)) == []
