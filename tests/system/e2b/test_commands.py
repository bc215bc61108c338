"""Commands, in the foreground and the background, and terminals."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from harness.waiting import eventually

from .support import output, read_until


def pids(box):
    return [process.pid for process in box.commands.list()]


def test_a_result_has_both_streams(box):
    result = box.commands.run("echo out; echo err >&2")
    assert (result.stdout, result.stderr) == ("out\n", "err\n")
    assert (result.exit_code, result.error) == (0, None)


@pytest.mark.parametrize(("command", "code"), [("exit 3", 3), ("no-such-program", 127)])
def test_a_failure_is_raised_with_its_code(e2b, box, command, code):
    with pytest.raises(e2b.CommandExitException) as raised:
        box.commands.run(f"echo first; {command}")
    assert (raised.value.exit_code, raised.value.stdout) == (code, "first\n")
    assert raised.value.error == f"exit status {code}"


def test_options_reach_the_command(e2b):
    box = e2b.Sandbox.create(envs={"A": "sandbox", "B": "sandbox"})
    assert output(box, "echo $A $B", envs={"B": "command"}) == "sandbox command\n"
    assert output(box, "echo $B") == "sandbox\n"
    assert output(box, "pwd", cwd="/tmp") == "/tmp\n"
    assert output(box, "pwd", cwd="~") == "/home/user\n"


def test_the_shell_is_a_login_shell(box):
    box.files.write(".profile", "export GREETING=hello")
    assert output(box, "echo $GREETING") == "hello\n"


def test_a_missing_folder_or_user_is_refused(e2b, box):
    with pytest.raises(e2b.InvalidArgumentException, match="nowhere"):
        box.commands.run("true", cwd="/nowhere")
    with pytest.raises(e2b.AuthenticationException, match="stranger"):
        box.commands.run("true", user="stranger")


def test_user_is_not_root_and_others_can_be_added(e2b, box):
    with pytest.raises(e2b.CommandExitException, match="Permission denied"):
        box.commands.run("touch /etc/mine")

    box.commands.run("useradd --create-home guest", user="root")
    assert output(box, "whoami; pwd", user="guest") == "guest\n/home/guest\n"


def test_long_output_arrives_whole_and_in_order(box):
    pieces = []
    result = box.commands.run("seq -f '%g é' 900000", on_stdout=pieces.append)
    assert result.stdout == "".join(pieces) == "".join(f"{n} é\n" for n in range(1, 900001))


def test_commands_run_side_by_side(box):
    command = "touch /tmp/turn{0}; until [ $(ls /tmp/turn* | wc -l) = 8 ]; do :; done; echo {0}"
    with ThreadPoolExecutor(8) as threads:
        answers = list(threads.map(lambda n: output(box, command.format(n)), range(8)))
    assert answers == [f"{n}\n" for n in range(8)]


def test_a_timeout_ends_the_command(e2b, box):
    with pytest.raises(e2b.TimeoutException):
        box.commands.run("sleep 600", timeout=0.5)
    eventually(lambda: not pids(box))


def test_a_command_is_listed_until_it_is_killed(e2b, box):
    handle = box.commands.run("sleep 600", background=True, envs={"A": "1"}, cwd="/tmp")
    (listed,) = box.commands.list()
    assert (listed.pid, listed.cmd, listed.cwd) == (handle.pid, "/bin/bash", "/tmp")
    assert (listed.args, listed.envs) == (["-l", "-c", "sleep 600"], {"A": "1"})

    assert handle.kill() is True
    with pytest.raises(e2b.CommandExitException) as raised:
        handle.wait()
    assert (raised.value.exit_code, raised.value.error) == (-1, "signal: killed")

    assert pids(box) == []
    assert handle.kill() is False
    with pytest.raises(e2b.NotFoundException):
        box.commands.connect(handle.pid)


def test_the_pid_is_the_sandboxs_own(box):
    handle = box.commands.run("echo $$", background=True)
    assert handle.wait().stdout == f"{handle.pid}\n"


def test_a_program_that_the_shell_leaves_behind_goes_on(box):
    pid = output(box, "sleep 600 >/dev/null 2>&1 & echo $!").strip()
    eventually(lambda: output(box, f"cat /proc/{pid}/comm") == "sleep\n")


def test_a_command_outlives_its_call_and_connect_gives_what_is_new(e2b, box):
    first = box.commands.run("echo old; read x; echo $x; echo e >&2", background=True, stdin=True)
    read_until(first, "old\n")
    first.disconnect()

    second = e2b.Sandbox.connect(box.sandbox_id).commands.connect(first.pid)
    second.send_stdin("new\n")
    result = second.wait()
    assert (result.stdout, result.stderr) == ("new\n", "e\n")


def test_stdin_takes_bytes_until_it_is_closed(box):
    handle = box.commands.run("od -An -tx1", background=True, stdin=True)
    handle.send_stdin(b"\x00\xff")
    box.commands.stream_input(handle.pid, iter([b"\x01", b"\x02"]))
    handle.close_stdin()
    assert handle.wait().stdout == " 00 ff 01 02\n"


def test_stdin_is_empty_unless_it_is_asked_for(e2b, box):
    assert output(box, "wc -c") == "0\n"
    with pytest.raises(e2b.SandboxException, match="stdin"):
        box.commands.run("sleep 600", background=True).send_stdin("x")


def test_a_sandbox_runs_128_commands_at_once(e2b, box):
    for _ in range(128):
        box.commands.run("exec sleep 600", background=True).disconnect()
    with pytest.raises(e2b.RateLimitException, match="128"):
        box.commands.run("true")


def test_a_terminal_has_its_size_and_ends_with_its_shell(e2b, box):
    terminal = box.pty.create(e2b.PtySize(rows=24, cols=80), cwd="/tmp", envs={"A": "1"})
    box.pty.send_stdin(terminal.pid, b"echo $(stty size) $TERM $(whoami) $PWD $A\n")
    read_until(terminal, "24 80 xterm-256color user /tmp 1")

    box.pty.resize(terminal.pid, e2b.PtySize(rows=50, cols=132))
    box.pty.stream_input(terminal.pid, iter([b"stty ", b"size\n"]))
    read_until(terminal, "50 132")

    box.pty.send_stdin(terminal.pid, b"exit 7\n")
    with pytest.raises(e2b.CommandExitException) as raised:
        terminal.wait()
    assert raised.value.exit_code == 7


def test_a_terminal_can_be_left_joined_and_killed(e2b, box):
    first = box.pty.create(e2b.PtySize(rows=24, cols=80))
    box.pty.send_stdin(first.pid, b"n=6; echo $((n * 2))-ready\n")
    read_until(first, "12-ready")
    first.disconnect()

    second = box.pty.connect(first.pid)
    box.pty.send_stdin(first.pid, b"echo $((n * 7))-ready\n")
    assert "12-ready" not in read_until(second, "42-ready")

    assert pids(box) == [first.pid]
    assert box.pty.kill(first.pid) is True
    eventually(lambda: not pids(box))


def test_git_commits_and_clones(box):
    box.git.init("project", initial_branch="main")
    box.files.write("project/readme", "hello")
    assert [one.name for one in box.git.status("project").file_status] == ["readme"]

    box.git.add("project")
    box.git.commit("project", "Begin", author_name="Test", author_email="test@example.com")
    box.git.clone("/home/user/project", "copy")
    assert box.git.branches("copy").current_branch == "main"
    assert box.files.read("copy/readme") == "hello"
