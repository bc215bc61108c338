"""`cloche process`."""

import json
import os
import signal

import pytest
from harness.probes import count_processes
from harness.waiting import PATIENCE


@pytest.fixture
def start(client, box):
    """Gives the two ids that name the process."""

    def start(line, *flags):
        output = client.output("process", "start", box.id, *flags, "--", "sh", "-c", line)
        return box.id, output.removesuffix("\n")

    return start


def test_attach_joins_the_streams_and_exits_with_the_code(client, start):
    process = start('echo "$A $PWD"; read word; echo "$word" >&2; exit 3', "--env=A=1", "--cwd=/")
    result = client.run("process", "attach", *process, stdin=b"typed\n")
    assert (result.returncode, result.stdout, result.stderr) == (3, b"1 /\n", b"typed\n")


def test_write_feeds_it_and_logs_replay_it(client, start):
    process = start("exec cat")
    client.output("process", "write", *process, stdin=b"one ")
    client.output("process", "write", *process, "--close", stdin=b"two")

    assert client.output("process", "logs", *process, "--follow") == "one two"
    assert client.output("process", "logs", *process, "--offset", 4) == "two"
    log = client.json("process", "logs", *process)
    assert (log["stdout"], log["next_offset"], log["process"]["exit_code"]) == ("one two", 7, 0)

    events = client.output("process", "logs", *process, "--follow", "--json").splitlines()
    assert json.loads(events[-1])["process"] == log["process"]


@pytest.mark.parametrize("flags", [[], ["--follow"]], ids=["at once", "following"])
def test_logs_are_exact_bytes(client, start, flags):
    process = start(r"printf '\377\0a\r\n'")
    client.run("process", "attach", *process)
    assert client.run("process", "logs", *process, *flags).stdout == b"\xff\0a\r\n"


def test_output_that_has_left_the_log_is_pointed_out(client, start):
    process = start("yes | head -c 20000000; echo end")
    client.run("process", "attach", *process)

    result = client.run("process", "logs", *process)
    assert result.stdout.endswith(b"y\nend\n")
    assert f"the first {20000004 - len(result.stdout)} bytes".encode() in result.stderr


def test_ctrl_c_on_attach_leaves_it_running(client, start):
    process = start("echo started; exec cat")
    with client.started("process", "attach", *process) as attached:
        os.killpg(attached.pid, signal.SIGINT)
        assert attached.wait(PATIENCE) == -signal.SIGINT

    client.output("process", "write", *process, "--close", stdin=b"alive")
    assert client.output("process", "attach", *process) == "started\nalive"


@pytest.mark.parametrize(("words", "number"), [([], 15), (["KILL"], 9), (["SIGINT"], 2), ([1], 1)])
def test_a_signal_shows_in_the_exit_code_and_the_list(client, box, start, words, number):
    process = start("exec sleep 1000")
    client.output("process", "signal", *process, *words)

    assert client.run("process", "attach", *process).returncode == 128 + number
    row = client.output("process", "ls", box.id).splitlines()[1]
    assert row.split()[:4] == [process[1], "process", "signaled", str(128 + number)]


def test_a_timeout_exits_with_124(client, start):
    process = start("exec sleep 1000", "--timeout", "0.1")
    assert "timed out" in client.complaint(124, "process", "attach", *process)


def test_rm_kills_and_forgets_and_goes_on_after_an_unknown_id(client, box):
    record = json.loads(client.output("process", "start", box.id, "--json", "--", "sleep", "1000"))
    assert client.json("process", "ls", box.id) == [record]

    assert '"absent"' in client.complaint(1, "process", "rm", box.id, "absent", record["id"])
    assert (client.json("process", "ls", box.id), count_processes(box, "sleep")) == ([], 0)


def test_a_program_that_cannot_start_is_reported_at_once(client, box):
    result = client.run("process", "start", box.id, "--", "no-such-program")
    assert result.returncode != 0
    assert b"no-such-program" in result.stderr


def test_bad_input_is_refused_with_the_cause(client, box, start):
    process = start("exec sleep 1000")
    assert "after --" in client.complaint(1, "process", "start", box.id)
    assert "LOUD" in client.complaint(1, "process", "signal", *process, "LOUD")
    assert "--offset" in client.complaint(1, "process", "logs", *process, "--offset", "x")
    assert '"absent"' in client.complaint(125, "process", "attach", box.id, "absent")
