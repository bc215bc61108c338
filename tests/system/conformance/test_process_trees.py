"""Which processes outlive a command, and which end with it."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from harness.duplex import LiveCommand, OpenRequest
from harness.host import is_alive
from harness.probes import MIB, count_processes, ending, jailed_processes
from harness.waiting import IN_RIG, eventually

# A child, one in a session of its own, and an orphan that ignores polite signals.
TREE = "sleep 3000 & setsid sleep 3001 & (trap '' TERM HUP; setsid sleep 3002 &); echo up; wait"


def until_sleepers(box, count):
    eventually(lambda: count_processes(box, "sleep") == count)


def test_a_background_child_lives_on_and_holds_nothing_up(box):
    pid = int(box.output("sleep 3000 & echo $!"))
    until_sleepers(box, 1)
    assert box.output(f"cat /proc/{pid}/comm") == "sleep\n"


def test_a_background_child_can_go_on_writing(box):
    box.output("(until [ -e go ]; do sleep 0.1; done; head -c 1M /dev/zero && touch wrote) &")
    box.put("/work/go", b"").ok()
    eventually(lambda: box.get("/work/wrote").status == 200)


@pytest.mark.core
def test_a_timeout_ends_the_whole_tree_and_keeps_the_output(box):
    result = box.exec(TREE, timeout_seconds=10 if IN_RIG else 3)
    assert ending(result) == ("timed_out", 124)
    assert result["stdout"] == "up\n"
    assert count_processes(box, "sleep") == 0


def test_a_timeout_spares_what_other_commands_started(box):
    box.output("sleep 3000 &")
    assert box.exec(TREE, timeout_seconds=0.5)["outcome"] == "timed_out"
    until_sleepers(box, 1)


@pytest.mark.core
def test_hanging_up_on_a_stream_ends_the_whole_tree(box):
    with LiveCommand(box, TREE):
        until_sleepers(box, 3)
    until_sleepers(box, 0)


def test_hanging_up_on_a_buffered_command_ends_the_whole_tree(box):
    with OpenRequest(box.api, "POST", f"{box.path}/exec") as request:
        request.send(json.dumps({"command": TREE}).encode())
        request.end_body()
        until_sleepers(box, 3)
    until_sleepers(box, 0)


def test_hanging_up_ends_a_command_whose_output_is_held_up(box):
    with LiveCommand(box, ["yes"]) as yes:
        assert yes.read(2) == b"y\n"
    eventually(lambda: count_processes(box, "yes") == 0)


def test_hanging_up_ends_a_command_whose_input_is_held_up(box):
    with LiveCommand(box, ["sleep", "3000"]) as sleep:
        until_sleepers(box, 1)
        sleep.connection.sock.settimeout(1)
        with pytest.raises(TimeoutError):
            sleep.send(bytes(64 * MIB))
    until_sleepers(box, 0)


def test_a_timeout_ends_a_command_whose_output_is_held_up(box):
    with LiveCommand(box, ["yes"], timeout_seconds=3) as yes:
        assert yes.read(2) == b"y\n"
        eventually(lambda: count_processes(box, "yes") == 0)
        assert ending(yes.result()) == ("timed_out", 124)


@pytest.mark.parametrize("line", ["kill -9 -1", "kill -STOP -1", "kill -9 1", "kill -9 $PPID"])
def test_the_next_command_works_whatever_was_signalled(box, line):
    box.try_exec(line)
    for _ in range(5):
        assert box.output("echo alive") == "alive\n"


def test_orphans_are_reaped(box):
    box.output("for i in 1 2 3; do (sleep 0.1 &); done")
    until_sleepers(box, 0)


def test_deleting_a_sandbox_answers_the_command_that_is_running(box):
    with ThreadPoolExecutor() as threads:
        running = threads.submit(box.try_exec, TREE)
        until_sleepers(box, 3)
        box.api.request("DELETE", box.path).ok(204)
        assert running.result().status in (404, 410), running.result().body


@pytest.mark.backend("namespace", "container")
def test_deleting_a_sandbox_leaves_no_process_on_the_host(node, box):
    box.output("setsid sleep 3000 &")
    processes = node.engine.processes_of(box)[1:] if node.engine else jailed_processes(node.process)
    node.api.request("DELETE", box.path).ok(204)
    assert processes
    assert not any(map(is_alive, processes))
