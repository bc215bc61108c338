"""A command of a session is cut short, and the session lives on."""

import json

import pytest
from harness.duplex import OpenRequest
from harness.probes import count_processes, ending
from harness.processes import TREE, open_session, until_sleepers
from harness.shared_box import *  # noqa: F403

SHORT = 0.3


@pytest.fixture
def session(box):
    opened = open_session(box)
    opened.output("cd /usr")
    return opened


def leave_running(session, command):
    """Leaving the `with` block hangs up on the command."""
    request = OpenRequest(session.sandbox.api, "POST", f"{session.session_path}/exec")
    request.send(json.dumps({"command": command}).encode())
    request.end_body()
    return request


@pytest.mark.parametrize(
    "endless",
    ["sleep 3000", "while :; do :; done", "while :; do sleep 3000; done", "x=$(sleep 3000)", TREE],
    ids=["program", "builtins", "restarts", "substitution", "tree"],
)
def test_a_timeout_drops_the_rest_of_the_command_and_keeps_the_state(box, session, endless):
    line = f"step=before; echo begun; {endless}; step=after\nstep=later"
    result = session.run(line, timeout_seconds=SHORT)

    assert (*ending(result), result["session_ended"]) == ("timed_out", 124, False)
    assert result["stdout"].startswith("begun\n")
    assert count_processes(box, "sleep") == 0
    assert session.output("echo $PWD $step") == "/usr before\n"


def test_a_timeout_ends_endless_output(session):
    assert ending(session.run("yes", timeout_seconds=SHORT)) == ("timed_out", 124)
    assert session.output("pwd") == "/usr\n"


def test_a_timeout_spares_what_earlier_commands_started(session):
    pid = int(session.output("sleep 3000 & echo $!"))
    assert session.run("sleep 3001", timeout_seconds=SHORT)["outcome"] == "timed_out"
    assert session.output("pgrep --exact sleep") == f"{pid}\n"


def test_a_timeout_under_set_e_leaves_the_session_open(session):
    session.output("set -e")
    assert not session.run("sleep 3000", timeout_seconds=SHORT)["session_ended"]
    assert session.output("pwd") == "/usr\n"


def test_a_caller_who_leaves_ends_the_command_and_the_next_is_answered(box, session):
    with leave_running(session, f"step=before; {TREE}; step=after"):
        until_sleepers(box, 3)
    assert session.output("echo $PWD $step") == "/usr before\n"
    assert count_processes(box, "sleep") == 0


def test_a_command_that_times_out_while_it_waits_never_runs_and_harms_nothing(box, session):
    with leave_running(session, "sleep 3000"):
        until_sleepers(box, 1)
        assert ending(session.run("cd /etc", timeout_seconds=SHORT)) == ("timed_out", 124)
        assert count_processes(box, "sleep") == 1
    assert session.output("pwd") == "/usr\n"


def test_removing_the_session_answers_the_command_that_is_running(box, session):
    with leave_running(session, "sleep 3000") as request:
        until_sleepers(box, 1)
        session.remove()
        request.response.begin()
        result = json.loads(request.response.read())
    assert (*ending(result), result["session_ended"]) == ("signaled", 137, True)


@pytest.mark.parametrize("trap", ["''", "'echo caught'"])
def test_a_timeout_drops_the_rest_whatever_the_shell_does_with_interrupts(session, trap):
    session.output(f"trap {trap} INT")
    result = session.run("sleep 3000; echo went on", timeout_seconds=SHORT)
    assert result["outcome"] == "timed_out"
    assert "went on" not in result["stdout"]
