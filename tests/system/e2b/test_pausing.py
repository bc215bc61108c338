"""On `microvm`, pauses, forks and snapshots keep memory."""

import pytest
from harness.waiting import eventually

from .support import access, listed_ids, output, read_until, refusal, route_to, seconds_left

# Only its memory has the word.
KEEPER = "read word; echo ready; while read line; do echo $word $line; done"


def start_keeper(box):
    """Its handle stays connected, as a program's would."""
    keeper = box.commands.run(KEEPER, background=True, stdin=True, timeout=0)
    keeper.send_stdin("remembered\n")
    read_until(keeper, "ready")
    return keeper


def ask_keeper(box, keeper):
    handle = box.commands.connect(keeper.pid)
    box.commands.send_stdin(keeper.pid, "this\n")
    answer = read_until(handle, "this\n")
    handle.disconnect()
    return answer


def is_paused(box):
    return box.get_info().state == "paused"


def test_a_pause_keeps_processes_until_connect(e2b, node, vm):
    box = e2b.Sandbox.create(vm)
    other = e2b.Sandbox.create()
    keeper = start_keeper(box)

    assert box.pause() is True
    assert box.pause() is False
    assert box.is_running() is False
    assert box.get_metrics() == []
    refusal(node.request("GET", "/health", headers=route_to(box) | access(box)), 502)
    with pytest.raises(e2b.TimeoutException):
        box.commands.run("true")

    def in_state(*states):
        query = e2b.SandboxQuery(state=[e2b.SandboxState(state) for state in states])
        return listed_ids(e2b.Sandbox.list(query))

    assert in_state("paused") == [box.sandbox_id]
    assert in_state("running") == [other.sandbox_id]
    assert in_state("running", "paused") == [other.sandbox_id, box.sandbox_id]

    for on_resume in ("reboot", {"memory_mb": 1024}):
        with pytest.raises(e2b.SandboxException, match=r"^501"):
            box.connect(on_resume=on_resume)
    assert is_paused(box)

    resumed = e2b.Sandbox.connect(box.sandbox_id, timeout=100)
    assert not is_paused(box)
    assert seconds_left(box) == pytest.approx(100, abs=20)
    assert ask_keeper(resumed, keeper) == "remembered this\n"

    assert box.pause() is True
    assert box.kill() is True
    assert in_state("paused") == []


def test_forks_and_snapshots_keep_processes(e2b, vm):
    parent = e2b.Sandbox.create(vm)
    keeper = start_keeper(parent)

    (child,) = parent.fork()
    restored = e2b.Sandbox.create(parent.create_snapshot().snapshot_id)
    for box in (child, restored, parent):
        assert ask_keeper(box, keeper) == "remembered this\n"


def test_a_context_keeps_its_variables_over_a_pause_and_a_fork(interpreter, vm):
    box = interpreter.Sandbox.create(vm)
    box.run_code("answer = 41")
    box.pause()

    (child,) = box.connect().fork()
    assert child.run_code("answer += 1; answer").text == "42"
    assert box.run_code("answer").text == "41"


def test_a_timeout_can_pause_and_a_call_can_resume(e2b, vm):
    lifecycle = {"on_timeout": "pause", "auto_resume": True}
    box = e2b.Sandbox.create(vm, timeout=2, lifecycle=lifecycle)
    box.files.write("/dev/shm/note", "in memory")
    assert lifecycle.items() <= box.get_info().lifecycle.items()

    eventually(lambda: is_paused(box))
    assert output(box, "cat /dev/shm/note") == "in memory"
