"""`cloche session`."""

import json
import os
import signal

import pytest
from harness.probes import count_processes
from harness.waiting import PATIENCE, eventually


@pytest.fixture
def session(client, box):
    """The arguments that run a line in it, up to the flags."""
    session_id = client.output("session", "open", box.id, "--env", "A=1").strip()
    return "session", "exec", box.id, session_id


def test_it_keeps_its_folder_variables_and_functions(client, session):
    client.output(*session, "--", 'cd /tmp; B=2; show() { echo "$A $B $PWD $*"; }')
    assert client.output(*session, "--", "show", "joined", "'as  in ssh'") == (
        "1 2 /tmp joined as  in ssh\n"
    )


def test_each_line_has_its_own_streams_and_exit_code(client, session):
    line = "echo out; echo err >&2; (exit 3)"
    result = client.run(*session, "--", line)
    assert (result.returncode, result.stdout, result.stderr) == (3, b"out\n", b"err\n")

    result = client.run(*session, "--json", "--", line)
    reply = json.loads(result.stdout)
    assert (result.returncode, reply["stdout"], reply["stderr"]) == (3, "out\n", "err\n")


def test_a_timeout_ends_the_line_but_not_the_session(client, session):
    assert "timed out" in client.complaint(124, *session, "--timeout=0.2", "--", "B=2; sleep 1000")
    assert client.output(*session, "--", "echo $B") == "2\n"


def test_ctrl_c_ends_the_line_but_not_the_session(client, box, session):
    with client.job(*session, "--", "B=2; sleep 1000") as process:
        eventually(lambda: count_processes(box, "sleep") == 1)
        os.killpg(process.pid, signal.SIGINT)
        assert process.wait(PATIENCE) == -signal.SIGINT

    eventually(lambda: count_processes(box, "sleep") == 0, 10)
    assert client.output(*session, "--", "echo $B") == "2\n"


def test_exit_ends_the_session_and_says_so(client, session):
    assert "has ended" in client.complaint(4, *session, "--", "exit 4")
    assert "has ended" in client.complaint(125, *session, "--", "true")


def test_ls_has_only_sessions_and_rm_ends_all_that_one_started(client, box, session):
    client.output("process", "start", box.id, "--", "cat")
    client.output(*session, "--", "sleep 1000 &")
    eventually(lambda: count_processes(box, "sleep") == 1)
    assert [one["id"] for one in client.json("session", "ls", box.id)] == [session[-1]]

    client.output("session", "rm", box.id, session[-1])
    assert (client.json("session", "ls", box.id), count_processes(box, "sleep")) == ([], 0)


def test_bad_input_is_refused_with_the_cause(client, box, session):
    assert "after --" in client.complaint(125, *session, "pwd")
    assert '"absent"' in client.complaint(125, "session", "exec", box.id, "absent", "--", "pwd")
    assert "/absent" in client.complaint(1, "session", "open", box.id, "--cwd", "/absent")
