"""What a shell session keeps from one command to the next, and what each command gives back."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from harness.probes import MIB, count_processes, ending
from harness.processes import open_session
from harness.shared_box import *  # noqa: F403


@pytest.fixture
def session(box):
    return open_session(box)


@pytest.mark.core
def test_folder_variables_and_functions_are_kept(session):
    session.output("cd /usr/share; plain=1; export EXPORTED=2; declare -a list=(3 4)")
    session.output('greet() { echo "hello $1"; }')
    line = "pwd; echo $plain ${list[1]}; printenv EXPORTED; greet you"
    assert session.output(line) == "/usr/share\n1 4\n2\nhello you\n"


def test_a_session_starts_as_asked_and_shares_nothing_with_another(box, session):
    session.output("cd /etc; A=other B=other")
    asked = open_session(box, cwd="/usr", env={"A": "asked"})
    assert asked.output("echo $PWD $A $B") == "/usr asked\n"


def test_a_session_can_be_another_users(box, abilities):
    if not abilities["users"]:
        pytest.skip("this target has one uid; test_abilities checks its refusal")
    assert open_session(box, user="4321:8765").output("id -u >/dev/stdout") == "4321\n"


def test_each_command_has_its_own_streams_and_exit_code(session):
    for code in (3, 0, 255, 130):
        result = session.run(f"printf out{code}; printf err{code} >&2; (exit {code})")
        assert (result["stdout"], result["stderr"]) == (f"out{code}", f"err{code}")
        assert (*ending(result), result["session_ended"]) == ("exited", code, False)
    assert session.output("echo $?") == "130\n"


def test_line_breaks_and_characters_come_back_whole(session):
    assert session.output(r"printf 'a\n\n\nb\r\nc'") == "a\n\n\nb\r\nc"
    text = session.output(r"""perl -e 'print "\xe2\x82\xac" x 100000, "\xe2\x82"'""")
    assert text == "€" * 100_000 + "\N{REPLACEMENT CHARACTER}"


def test_much_output_keeps_its_head_and_tail(session):
    result = session.run(f"""perl -e 'print "<", "x" x {2 * MIB}, ">"'""")
    assert result["truncated"]
    assert (result["stdout"][0], result["stdout"][-1]) == ("<", ">")
    assert len(result["stdout"]) <= MIB
    assert session.output("echo next") == "next\n"


def test_the_text_of_a_command_is_never_taken_for_keys_or_history(session):
    text = "tab\t !! ^a^b \x03\x04\x1b[A € " + "x" * 20_000
    assert session.output(f'printf %s "{text}"') == text


def test_a_command_that_reads_stdin_finds_it_empty(session):
    assert session.output("cat; read line || echo nothing\necho after") == "nothing\nafter\n"


def test_a_background_child_lives_on_and_stays_out_of_later_output(box, session):
    pid = int(session.output("sleep 3000 & echo $!"))
    session.output("mkfifo /tmp/go /tmp/said; (read </tmp/go; echo late; echo >/tmp/said) &")
    assert session.output(f"echo >/tmp/go; read </tmp/said; cat /proc/{pid}/comm") == "sleep\n"

    box.api.request("DELETE", session.session_path).ok(204)
    assert count_processes(box, "sleep") == 0
    session.try_run("true").refused(404, "not_found")


def test_a_finished_background_job_is_not_announced(session):
    session.output("true & job=$!")
    assert session.output("while [ -e /proc/$job ]; do /bin/true; done; /bin/echo x") == "x\n"


def test_commands_that_come_together_take_turns(session):
    def count(_):
        return int(session.output("seen=${total:-0}; /bin/true; total=$((seen + 1)); echo $total"))

    with ThreadPoolExecutor(8) as threads:
        assert sorted(threads.map(count, range(8))) == list(range(1, 9))


def test_a_here_document_needs_no_final_newline(session):
    assert session.output("cat <<END\none\n\ttwo\nEND") == "one\n\ttwo\n"


def test_a_here_document_that_never_ends_is_answered(session):
    assert session.run("cat <<END\none")["stdout"] == "one\n"
    assert session.output("echo next") == "next\n"


@pytest.mark.parametrize("line", ["echo 'open", 'echo "open', "echo $(open", "if true; then", ")"])
def test_a_syntax_error_is_reported_and_the_session_goes_on(session, line):
    session.output("kept=yes")
    result = session.run(line)
    assert result["outcome"] == "exited" and result["exit_code"] != 0, result
    assert "unexpected" in result["stderr"]
    assert session.output("echo $kept") == "yes\n"


@pytest.mark.parametrize(
    ("lines", "code"),
    [
        (["echo last; exit 7"], 7),
        (["set -e; echo last; false; echo never"], 1),
        (["set -e", "echo last; false; echo never"], 1),
        (["exec echo last"], 0),
        (["echo last; kill -9 $$"], 137),
    ],
    ids=["exit", "set -e", "set -e earlier", "exec", "kill"],
)
def test_a_command_that_ends_the_shell_says_so(session, lines, code):
    *_, result = map(session.run, lines)
    assert (result["stdout"], result["exit_code"]) == ("last\n", code)
    assert result["session_ended"]
    assert session.get()["exit_code"] == code
    assert "ended" in session.try_run("true").refused(409, "conflict")


def test_set_e_spares_a_failure_that_is_tested(session):
    session.output("set -euo pipefail")
    assert session.output("false || echo handled") == "handled\n"
    assert not session.run("[ -e /nowhere ] && echo found")["session_ended"]


@pytest.mark.parametrize(
    "line",
    [
        "",
        "# only a comment",
        "echo \\",
        "return 0",
        "exec >/dev/null 2>&1 </dev/zero",
        "exec 3>/dev/null 9>&1",
        "PATH=/nowhere IFS=0",
        "PS1=prompt PROMPT_COMMAND='echo noise'",
        "echo() { :; }; alias trap=false",
        "set -C; umask 777",
        "set -u; : $unset_name",
        "kill -INT $$",
    ],
)
def test_the_next_command_is_answered_whatever_was_done_to_the_shell(session, line):
    assert session.run(line)["outcome"] == "exited"
    assert session.output("printf next") == "next"


def test_tracing_shows_the_callers_commands_and_no_others(session):
    session.run("set -x")
    result = session.run("echo traced")
    assert (result["stdout"], result["stderr"].lstrip("+")) == ("traced\n", " echo traced\n")
