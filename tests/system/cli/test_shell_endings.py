"""However `cloche shell` ends, the terminal is as it was, and the sandbox is hung up on."""

import os
import signal

import pytest
from cli.screen import HOST_PROMPT, SANDBOX_PROMPT, Screen
from cli.support import Cli
from harness.machines import listed_ids, plain_node
from harness.probes import count_processes
from harness.waiting import eventually


@pytest.fixture
def screen(screen):
    before = screen.settings()
    yield screen
    assert screen.settings() == before


def start_sleeping(screen, box):
    screen.start_shell(box.id)
    screen.enter("sleep 1000")
    eventually(lambda: count_processes(box, "sleep") == 1)


def wait_for_hang_up(box):
    eventually(lambda: count_processes(box, "sleep") + count_processes(box, "bash") == 0)


def test_enter_tilde_dot_disconnects(screen, box):
    start_sleeping(screen, box)
    screen.type("~.")
    screen.wait_for("^cloche: disconnected")
    assert screen.exit_code() == 128 + signal.SIGHUP
    wait_for_hang_up(box)


def test_enter_tilde_dot_works_while_the_node_is_frozen(node, screen, box):
    screen.start_shell(box.id)
    node.process.send_signal(signal.SIGSTOP)
    try:
        screen.type("\r~.")
        assert screen.exit_code() == 128 + signal.SIGHUP
    finally:
        node.process.send_signal(signal.SIGCONT)


@pytest.mark.parametrize(
    "how", [signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT], ids=lambda s: s.name
)
def test_a_signal_gives_the_terminal_back(screen, box, how):
    screen.enter("ulimit -c 0")
    start_sleeping(screen, box)
    os.kill(screen.command_pid(), how)
    assert screen.exit_code() == 128 + how
    wait_for_hang_up(box)


def test_a_reader_that_leaves_gives_the_terminal_back(screen, box):
    screen.enter(f"cloche shell {box.id} -- yes | head -n 1")
    screen.wait_for(r"^y\s+" + HOST_PROMPT)
    assert not screen.is_raw()
    eventually(lambda: count_processes(box, "yes") == 0)


def test_a_deleted_sandbox_is_reported(client, screen, box):
    screen.start_shell(box.id)
    client.output("rm", box.id)
    screen.wait_for("^cloche: .*deleted")
    assert screen.exit_code() == 125


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGKILL], ids=lambda s: s.name)
def test_a_lost_node_is_reported_on_a_line_of_its_own(site, home, how):
    with plain_node(site, home / "node") as node, Screen(Cli(site, home, node.client_env())) as own:
        before = own.settings()
        own.start_shell(node.api.create().id)
        node.stop(how)
        assert own.exit_code() == 125
        assert own.settings() == before
        own.wait_for("^cloche: .*node")


def test_an_unknown_sandbox_is_named(screen):
    screen.enter("cloche shell absent")
    screen.wait_for('^cloche: .*"absent"')
    assert screen.exit_code() == 125


def test_a_program_that_cannot_start_exits_as_in_a_shell(screen, box):
    screen.enter(f"cloche shell {box.id} -- no-such-program")
    screen.wait_for(r"\n.*no-such-program")
    assert screen.exit_code() == 127


@pytest.mark.parametrize(("keys", "exit_code"), [("exit\r", 0), ("~.", 128 + signal.SIGHUP)])
def test_a_job_under_nohup_lives_on(screen, box, keys, exit_code):
    box.output("mkfifo question answer")
    screen.start_shell(box.id)
    screen.enter("nohup sh -c 'cat question >answer' &")
    eventually(lambda: count_processes(box, "sh") == 1)
    screen.type(keys)
    assert screen.exit_code() == exit_code

    eventually(lambda: count_processes(box, "bash") == 0)
    assert box.output("echo alive >question & cat answer", timeout_seconds=10) == "alive\n"


def test_closing_the_window_hangs_up(client, box):
    with Screen(client) as window:
        start_sleeping(window, box)
    wait_for_hang_up(box)


def test_closing_the_window_deletes_a_fresh_sandbox(node, client):
    with Screen(client) as window:
        window.start_shell()
        assert len(listed_ids(node.api)) == 1
    assert listed_ids(node.api) == []


def test_a_terminal_process_can_be_left_and_joined_again(client, screen, box):
    terminal = client.output("process", "start", box.id, "--terminal").strip()
    screen.enter(f"cloche process attach {box.id} {terminal}")
    screen.wait_for(SANDBOX_PROMPT)
    screen.enter("kept=9; stty size")
    screen.wait_for("^30 100")
    screen.type("~.")
    screen.wait_for("^cloche: detached")
    assert screen.exit_code() == 0

    screen.enter(f"cloche process attach {box.id} {terminal}")
    screen.wait_for(SANDBOX_PROMPT)
    screen.enter("exit $kept")
    assert screen.exit_code() == 9
