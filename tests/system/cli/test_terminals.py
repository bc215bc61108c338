"""On a terminal, and under nohup after leaving one."""

import json
import os
import signal
import subprocess
from dataclasses import replace

import pytest
from cli.support import PIPES
from harness.api import Api
from harness.waiting import PATIENCE


@pytest.fixture
def terminal():
    """The person's end, and the program's."""
    ends = os.openpty()
    yield ends
    for end in ends:
        os.close(end)


def under_nohup(cli, arguments, stdin=subprocess.PIPE, **env):
    site = replace(cli.site, launcher=["nohup"])
    return site.popen(
        arguments, cli.home, cli.env | env, process_group=0, **PIPES | {"stdin": stdin}
    )


def test_a_person_is_told_which_isolation_was_chosen(alone, terminal):
    screen, device = terminal
    with alone.site.popen(["run", "--", "true"], alone.home, alone.env, stderr=device) as process:
        assert process.wait(PATIENCE) == 0

    os.set_blocking(screen, False)
    assert b"using the namespace backend" in os.read(screen, 1000)


def test_the_unreadable_stdin_that_nohup_gives_is_taken_as_empty(alone, terminal):
    with under_nohup(alone, ["run", "--", "echo", "done"], stdin=terminal[1]) as process:
        stdout, stderr = process.communicate(timeout=PATIENCE)
    assert (process.returncode, stdout) == (0, b"done\n"), stderr


def test_run_under_nohup_outlives_a_hang_up(alone):
    with under_nohup(alone, ["run", "--", "sh", "-c", "echo started; cat"]) as process:
        assert process.stdout.readline() == b"started\n"
        os.killpg(process.pid, signal.SIGHUP)
        assert process.communicate(b"still here", PATIENCE) == (b"still here", b"")


def test_serve_under_nohup_outlives_a_hang_up(alone):
    with under_nohup(alone, ["serve", "--listen", "127.0.0.1:0"], CLOCHE_TOKEN="token") as process:
        try:
            api = Api(json.loads(process.stdout.readline())["endpoints"][0]["url"], "token")
            os.killpg(process.pid, signal.SIGHUP)
            with api.create() as box:
                assert box.output("echo here") == "here\n"
        finally:
            process.terminate()
