"""Commands that the caller waits for."""

import random
from zlib import crc32

import pytest
from harness.probes import MIB
from harness.processes import until_sleepers
from sdk.results import holds

EVERY_BYTE = bytes(range(256))

ENDINGS = [
    ({"argv": ["true"]}, "exited", 0),
    ({"command": "exit 3"}, "exited", 3),
    ({"argv": ["no-such-program"]}, "exited", 127),
    ({"command": "kill -TERM $$"}, "signaled", 143),
    ({"argv": ["sleep", "3000"], "timeout_seconds": 0.02}, "timed_out", 124),
]


def test_a_command_gets_its_arguments_folder_variables_and_input(both, box):
    script = 'printf "[%s]" "$@" "$PWD" "$WHO"; cat >&2'
    argv = ["sh", "-c", script, "sh", "", "a b", "\"'\\\n", "é😀"]
    result = both.call("exec", box, argv=argv, cwd="/tmp", env={"WHO": "<&>"}, stdin="in\0put")

    assert holds(result, stdout="[][a b][\"'\\\n][é😀][/tmp][<&>]", stderr="in\0put")
    assert result["duration_ms"] > 0


def test_every_ending_is_a_result(sdk, both, box):
    for command, outcome, exit_code in ENDINGS:
        assert holds(both.call("exec", box, **command), outcome=outcome, exit_code=exit_code)
        assert holds(sdk.call("execStream", box, **command), outcome=outcome, exit_code=exit_code)


def test_running_out_of_memory_is_a_result(sdk, node, labels, abilities):
    if "memory_mb" in abilities.get("unenforced", []):
        pytest.skip("without cgroups, no command is killed for its memory")

    small = node.api.create(memory_mb=32, labels=labels)
    result = sdk.call("exec", small, argv=["tail", "/dev/zero"])
    assert holds(result, outcome="out_of_memory", exit_code=137)


def test_buffered_output_is_text_and_may_be_cut(both, box):
    assert both.call("exec", box, command=r"printf 'a\377b'")["stdout"] == "a\ufffdb"
    assert both.call("exec", box, command="head -c 1100000 /dev/zero | tr '\\0' x")["truncated"]


def test_a_stream_carries_exact_bytes_and_keeps_stderr_apart(sdk, box):
    command = r'cat; printf "\377$WHO$PWD" >&2; exit 7'
    answer = sdk.succeed(
        "execStream", box, command=command, cwd="/tmp", env={"WHO": "me"}, data=EVERY_BYTE
    )
    assert (answer.data, answer.error_data) == (EVERY_BYTE, b"\xffme/tmp")
    assert holds(answer.result, outcome="exited", exit_code=7)


def test_a_stream_without_input_has_an_empty_stdin(sdk, box):
    assert sdk.read("execStream", box, argv=["wc", "-c"]) == b"0\n"


def test_input_and_output_flow_at_once(sdk, box):
    """The sockets between hold about 4 MiB, so a client that writes before it reads would hang."""
    stdin = random.Random(7).randbytes(6 * MIB)
    command = "head -c 6M /dev/urandom | tee out; cat >in"
    stdout = sdk.read("execStream", box, command=command, data=stdin)

    assert crc32(stdin) == crc32(box.get("in").body)
    assert crc32(stdout) == crc32(box.get("out").body)


def test_a_command_may_end_before_its_input_does(sdk, box):
    answer = sdk.succeed("execStream", box, argv=["head", "-c", "3"], data=b"x" * 5 * MIB)
    assert answer.data == b"xxx"
    assert holds(answer.result, outcome="exited", exit_code=0)


def test_a_refused_stream_has_the_error_of_a_refused_exec(sdk, http, box):
    command = {"argv": ["cat"], "user": "stranger"}
    assert sdk.fail("execStream", box, **command, data=b"x") == http.fail("exec", box, **command)


@pytest.mark.parametrize("op", ["exec", "execStream"])
@pytest.mark.parametrize(("limit", "code"), [("timeout", "timeout"), ("cancel_after", "cancelled")])
def test_giving_up_kills_the_command_and_leaves_the_client_usable(sdk, box, op, limit, code):
    # Its output must not put the limit off.
    command = "sleep 3000 & while echo >started; do echo more; read -t 0.02 <> <(:); done"

    # On a busy host, the limit can pass before the command starts.
    for seconds in (0.1, 1, 10):
        assert sdk.fail(op, box, command=command, **{limit: seconds})["code"] == code
        if box.get("started").status == 200:
            break

    until_sleepers(box, 0)
    assert sdk.call("exec", box, command="ls", timeout=60, cancel_after=60)["stdout"] == "started\n"
