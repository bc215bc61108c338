"""How a command is started, and how its end is reported."""

import signal
from concurrent.futures import ThreadPoolExecutor

import pytest
from harness.probes import ending


@pytest.mark.core
def test_a_shell_line_gives_both_streams_and_its_exit_code(box):
    result = box.exec("echo $((6 * 7)) | cat; echo oops >&2; exit 3")
    assert (result["stdout"], result["stderr"]) == ("42\n", "oops\n")
    assert ending(result) == ("exited", 3)
    assert result["duration_ms"] > 0


def test_arguments_reach_the_program_untouched(box):
    arguments = ["two words", "", "$HOME", "*", "'\"\\", "line\nbreak", "--x", "é€"]
    assert box.output(["printf", "%s|", *arguments]) == "|".join(arguments) + "|"


def test_a_command_runs_as_root_in_work_by_default(box):
    assert box.output("pwd; id -u; id -g; echo $HOME $USER") == "/work\n0\n0\n/root root\n"


def test_cwd_holds_for_one_command(box):
    assert box.output(["pwd"], cwd="/usr/share") == "/usr/share\n"
    assert box.output(["pwd"]) == "/work\n"


def test_a_missing_cwd_is_refused_by_name(box):
    assert "/nowhere" in box.try_exec(["pwd"], cwd="/nowhere").refused(400, "invalid_argument")


def test_the_commands_env_beats_the_sandboxes_which_beats_the_images(node):
    line = "echo $LANG $A $B"
    with node.api.create(env={"A": "sandbox", "B": "sandbox"}) as box:
        assert box.output(line, env={"B": "command"}) == "C.UTF-8 sandbox command\n"
        assert box.output(line) == "C.UTF-8 sandbox sandbox\n"
    with node.api.create(env={"LANG": "C"}) as box:
        assert box.output(line) == "C\n"


def test_a_program_is_looked_up_in_the_commands_own_path(box):
    box.output("mkdir bin; printf '#!/bin/sh\\necho mine' >bin/tool; chmod +x bin/tool")
    assert box.output(["tool"], env={"PATH": "/work/bin"}) == "mine\n"


@pytest.mark.parametrize(
    ("program", "code"), [("no-such-program", 127), ("/etc/passwd", 126), ("/usr", 126)]
)
def test_a_program_that_cannot_run_exits_as_in_a_shell(box, program, code):
    for command in (program, [program]):
        result = box.exec(command)
        assert ending(result) == ("exited", code)
        assert program in result["stderr"]


def test_a_signal_is_told_apart_from_the_same_exit_code(box):
    for number in (signal.SIGTERM, signal.SIGKILL, signal.SIGSEGV, signal.SIGPIPE):
        assert ending(box.exec(f"kill -{number} $$")) == ("signaled", 128 + number)
        assert ending(box.exec(f"exit {128 + number}")) == ("exited", 128 + number)


def test_a_command_starts_with_no_signal_blocked_or_ignored(box):
    def unusual(*changes):
        return box.exec(["env", *changes, "--list-signal-handling", "true"])["stderr"]

    assert unusual() == ""
    assert len(unusual("--block-signal=INT", "--ignore-signal=PIPE").splitlines()) == 2


def test_commands_run_at_the_same_time_and_keep_their_output_apart(box):
    count = 12

    def meet_the_others(number):
        all_here = f"set -- *; (($# == {count}))"
        line = f": >{number}; until {all_here}; do sleep 0.5; done; echo {number}"
        return int(box.output(line, timeout_seconds=120))

    with ThreadPoolExecutor(count) as threads:
        assert list(threads.map(meet_the_others, range(count))) == list(range(count))
