"""`run` and `exec` behave like the command itself."""

import dataclasses
import os
import signal

import pytest
from harness.waiting import PATIENCE


@pytest.fixture(params=["run alone", "run on a node", "exec"])
def cli(request, alone):
    if request.param == "run alone":
        return dataclasses.replace(alone, prefix=("run",))

    client = request.getfixturevalue("client")
    prefix = ("exec", client.output("create").strip()) if request.param == "exec" else ("run",)
    return dataclasses.replace(client, prefix=prefix)


@pytest.mark.parametrize(
    ("line", "exit_code"), [("exit 0", 0), ("exit 3", 3), ("exit 255", 255), ("kill $$", 128 + 15)]
)
def test_the_exit_code_is_the_commands(cli, line, exit_code):
    result = cli.run("--", "sh", "-c", line)
    assert (result.returncode, result.stdout, result.stderr) == (exit_code, b"", b"")


@pytest.mark.parametrize(("program", "exit_code"), [("/etc/hosts", 126), ("no-such-program", 127)])
def test_a_program_that_cannot_start_exits_as_in_a_shell(cli, program, exit_code):
    result = cli.run("--", program)
    assert (result.returncode, result.stdout) == (exit_code, b"")
    assert program.encode() in result.stderr


def test_a_timeout_exits_with_124(cli):
    assert "timed out" in cli.complaint(124, "--timeout", "0.2", "--", "sleep", "1000")


def test_a_missing_command_exits_with_125(cli):
    assert "after --" in cli.complaint(125)
    assert "after --" in cli.complaint(125, "echo", "hello")


def test_binary_streams_are_exact_and_kept_apart(cli):
    content = os.urandom(5 << 20)
    result = cli.run("--", "sh", "-c", r"cat; printf '\377\0err' >&2", stdin=content)
    assert (result.returncode, result.stderr) == (0, b"\xff\0err")
    assert result.stdout == content


def test_input_that_nobody_reads_holds_nothing_up(cli):
    result = cli.run("--", "echo", "done", stdin=bytes(20 << 20))
    assert (result.returncode, result.stdout, result.stderr) == (0, b"done\n", b"")


def test_it_streams_both_ways_and_ends_while_stdin_is_open(cli):
    with cli.started("--", "sh", "-c", 'echo name?; read name; echo "hi $name"') as process:
        process.stdin.write(b"Ada\n")
        process.stdin.flush()
        assert process.wait(PATIENCE) == 0
        assert process.stdout.read() == b"hi Ada\n"


def test_arguments_after_the_dashes_are_untouched(cli):
    arguments = ["--help", "--", "", "a b", "$HOME", "*", "[a,b]", "'\"\\", "é\n", "++", "-x=1"]
    assert cli.output("--", "printf", r"%s\0", *arguments).split("\0")[:-1] == arguments


def test_an_argument_that_is_not_utf8_is_never_silently_changed(cli):
    result = cli.run("--", "printf", "%s", os.fsdecode(b"caf\xe9"))
    assert result.stdout == b"caf\xe9" or (result.returncode == 125 and b"UTF-8" in result.stderr)


def test_env_cwd_and_user_apply(cli):
    flags = ["--env", "A=1", "--env", "B=x=y, z", "--env", "C=", "--cwd", "/tmp"]
    line = 'echo "$A|$B|${C-unset}|$PWD"'
    assert cli.output(*flags, "--", "sh", "-c", line) == "1|x=y, z||/tmp\n"
    assert cli.output("--user", "root", "--", "id", "-un") == "root\n"
    assert "no-such-user" in cli.complaint(125, "--user", "no-such-user", "--", "true")


def test_a_reader_that_leaves_ends_it_quietly(cli):
    with cli.started("--", "yes") as process:
        process.stdout.close()
        assert process.wait(PATIENCE) == 128 + signal.SIGPIPE
        assert process.stderr.read() == b""
