"""How a background process starts, is signalled and ends."""

import signal
from datetime import UTC, datetime

import pytest
from harness.probes import count_processes, ending
from harness.processes import TREE, list_processes, open_session, start, try_start, until_sleepers
from harness.shared_box import *  # noqa: F403
from harness.terminals import open_terminal
from harness.waiting import eventually

MAX_PROCESSES = 128

CATCH_USR1 = """
import signal
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1])
print("up")
while signal.sigwait([signal.SIGUSR1]):
    print("caught")
"""


@pytest.mark.core
def test_a_process_runs_on_after_its_start_and_keeps_its_output_and_end(box):
    process = start(box, "read word; echo got $word; echo oops >&2; exit 3")
    assert (process.record["kind"], process.record["state"]) == ("process", "running")
    assert "exit_code" not in process.record
    assert process.get() == process.record

    process.write(b"this\n").ok()
    ended = process.wait()
    assert (ended["state"], *ending(ended)) == ("ended", "exited", 3)

    log = process.log()
    assert (log["stdout"], log["stderr"], log["process"]) == ("got this\n", "oops\n", ended)


def test_the_record_has_the_pid_the_command_and_the_time(box):
    record = start(box, ["sleep", "3000"]).record
    assert box.output(["cat", f"/proc/{record['pid']}/comm"]) == "sleep\n"
    assert record["command"] == "sleep 3000"
    assert abs(datetime.now(UTC) - datetime.fromisoformat(record["started_at"])).seconds < 60


def test_a_process_takes_cwd_env_and_a_whole_stdin(box):
    process = start(box, "pwd; echo $A; wc -c", cwd="/usr", env={"A": "a"}, stdin="x" * 200_000)
    process.wait()
    assert process.log()["stdout"] == "/usr\na\n200000\n"


def test_a_program_that_cannot_run_exits_as_in_a_shell(box):
    process = start(box, ["no-such-program"])
    assert ending(process.wait()) == ("exited", 127)
    assert "no-such-program" in process.log()["stderr"]


def test_the_list_has_every_kind_oldest_first_until_they_are_removed(box):
    ended = start(box, ["true"])
    ended.wait()
    session, terminal, running = open_session(box), open_terminal(box), start(box, ["cat"])

    everything = [ended, session, terminal, running]
    assert list_processes(box) == [one.get() for one in everything]
    assert list_processes(box, kind="session") == [session.record]
    assert list_processes(box, kind="terminal") == [terminal.record]

    for one in everything:
        one.remove()
        assert one.id in one.request("GET").refused(404, "not_found")
    assert list_processes(box) == []


def test_a_signal_goes_by_name_or_number_and_is_term_by_default(box):
    process = start(box, ["python3", "-u", "-c", CATCH_USR1])
    with process.attach() as output:
        assert output.read_line() == "up"
        for name in ("USR1", "SIGUSR1", "usr1", str(signal.SIGUSR1.value)):
            assert process.signal(name).ok()["state"] == "running"
            assert output.read_line() == "caught"

        process.request("POST", "/signal").ok()
        assert ending(output.finish()) == ("signaled", 143)
    assert process.id in process.signal("TERM").refused(409, "conflict")


def test_a_signal_reaches_the_whole_group(box):
    process = start(box, "sleep 3000 | sleep 3001")
    until_sleepers(box, 2)
    process.signal("TERM").ok()
    until_sleepers(box, 0)


def test_kill_has_ended_the_whole_tree_by_its_reply_and_nothing_else(box):
    bystander, process = start(box, ["cat"]), start(box, TREE)
    until_sleepers(box, 3)

    assert ending(process.signal("KILL").ok()) == ("signaled", 137)
    assert count_processes(box, "sleep") == 0
    assert process.log()["stdout"] == "up\n"
    assert bystander.get()["state"] == "running"


def test_removal_ends_the_whole_tree_and_tells_whoever_is_attached(box):
    process = start(box, TREE)
    until_sleepers(box, 3)
    with process.attach() as output:
        process.remove()
        assert count_processes(box, "sleep") == 0
        assert ending(output.finish()) == ("signaled", 137)


def test_a_timeout_ends_the_whole_tree(box):
    assert ending(start(box, TREE, timeout_seconds=0.5).wait()) == ("timed_out", 124)
    assert count_processes(box, "sleep") == 0


def test_a_background_child_outlives_the_process_until_that_is_removed(box):
    process = start(box, "sleep 3000 & echo $!")
    assert ending(process.wait()) == ("exited", 0)
    until_sleepers(box, 1)
    assert box.output(["pgrep", "--exact", "sleep"]) == process.log()["stdout"]

    process.remove()
    assert count_processes(box, "sleep") == 0


def test_hang_up_on_close_spares_what_ignores_the_hang_up_and_then_forgets(box):
    process = start(box, "nohup sleep 3000 & sleep 3001")
    with process.attach(hang_up_on_close=True):
        until_sleepers(box, 2)

    until_sleepers(box, 1)
    assert ending(process.wait()) == ("signaled", 129)
    box.output(["pkill", "--exact", "sleep"])
    process.until_forgotten()


def test_hang_up_on_close_ends_a_process_that_is_stopped(box):
    process = start(box, ["sleep", "3000"])
    with process.attach(hang_up_on_close=True):
        process.signal("STOP").ok()
        eventually(lambda: "stopped" in box.output(f"cat /proc/{process.record['pid']}/status"))
    process.until_forgotten()


def test_processes_can_be_started_after_a_workload_has_killed_all_that_it_can(node):
    with node.api.create() as box:
        victim = start(box, ["sleep", "3000"])
        box.try_exec("kill -9 -1")
        victim.until_forgotten()

        assert list_processes(box) == []
        assert start(box, "echo alive").first_line() == "alive"


def test_at_the_limit_an_ended_process_gives_way_and_a_running_one_never(node):
    with node.api.create() as box:
        first, second, *_ = [start(box, ["cat"]) for _ in range(MAX_PROCESSES)]
        assert str(MAX_PROCESSES) in try_start(box, ["cat"]).refused(503, "no_capacity")
        assert box.output("echo served") == "served\n"

        second.signal("KILL").ok()
        start(box, ["cat"])
        second.until_forgotten()
        assert first.get()["state"] == "running"
        assert len(list_processes(box)) == MAX_PROCESSES
