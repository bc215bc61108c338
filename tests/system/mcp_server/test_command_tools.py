"""The tools for sandboxes, commands and processes."""

import re

import pytest
from harness.mcp_client import failure, success, text_of
from harness.mcp_http import McpEndpoint
from harness.waiting import eventually
from mcp_server.support import LINGER, Box

MAX_OUTPUT_BYTES = 102400
NUMBERS = "".join(f"{number}\n" for number in range(1, 200_001))


def start(box, command, **options):
    return {"process_id": box.ask("start_process", command=command, **options)["process_id"]}


def final_logs(box, process, **options):
    eventually(lambda: box.ask("read_logs", **process)["state"] != "running")
    return box.ask("read_logs", **process, **options)


def assert_cut_from(whole, text):
    head, cut, tail = re.split(r"\n\[\.\.\. (\d+) bytes cut \.\.\.\]\n", text)
    assert whole.startswith(head) and whole.endswith(tail)
    assert min(len(head.encode()), len(tail.encode())) > MAX_OUTPUT_BYTES / 3
    assert len((head + tail).encode()) + int(cut) == len(whole.encode())
    assert len(text.encode()) <= MAX_OUTPUT_BYTES


def test_a_sandbox_is_what_node_info_promised(server, box):
    info = success(server.call("node_info"))
    shared = box.record.keys() - {"sandbox_id"}
    assert {key: info[key] for key in shared} == {key: box.record[key] for key in shared}
    assert box.output("id -un; pwd") == "root\n/work\n"


@pytest.mark.parametrize("transport", ["stdio", "http"])
def test_a_deleted_or_unknown_sandbox_is_an_error_with_a_remedy(server, node, transport):
    client = server if transport == "stdio" else McpEndpoint(node.api)
    gone = Box(client)
    assert gone.ask("delete_sandbox") == {"deleted": gone.id}

    for sandbox_id in (gone.id, "absent", ""):
        result = client.call("exec", sandbox_id=sandbox_id, command="true")
        assert "create_sandbox" in failure(result)
        assert result["structuredContent"]["error"]["code"] == "not_found"


@pytest.mark.parametrize(
    ("wish", "words"),
    [
        ({"image": "bsae"}, '"base"'),
        ({"checkpoint": "absent"}, "checkpoint"),
        ({"template": "absent"}, "template"),
        ({"cpus": 0}, "cpus"),
        ({"env": {"A=B": "c"}}, "A=B"),
    ],
    ids=str,
)
def test_a_sandbox_that_cannot_be_made_is_an_error_with_its_cause(server, wish, words):
    assert words in failure(server.call("create_sandbox", **wish))


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({}, "command"),
        ({"command": ["ls"]}, "command"),
        ({"command": "true", "timeout": 5}, "timeout_seconds"),
        ({"command": "true", "timeout_seconds": 0}, "timeout_seconds"),
        ({"command": "true", "env": {"A": 1}}, "env"),
        ({"command": "true", "cwd": "/absent"}, "/absent"),
        ({"command": "true\0"}, "NUL"),
    ],
    ids=str,
)
def test_wrong_arguments_are_a_result_that_names_them(box, arguments, words):
    assert words in failure(box.call("exec", **arguments))


def test_null_stands_for_an_argument_left_out(box):
    assert box.output("pwd", cwd=None, env=None, stdin=None, timeout_seconds=None) == "/work\n"


def test_a_failed_command_is_a_result_with_both_streams(box):
    result = box.call("exec", command="echo out; echo err >&2; exit 3")
    ran = success(result)
    assert [ran[key] for key in ("outcome", "exit_code", "truncated")] == ["exited", 3, False]
    assert (ran["stdout"], ran["stderr"]) == ("out\n", "err\n")
    assert text_of(result).startswith(
        "--- stdout ---\nout\n\n--- stderr ---\nerr\n\n--- exit_code: 3 ---\n--- duration_ms: "
    )


def test_a_command_gets_its_folder_variables_and_input_and_only_files_stay(box):
    command = "pwd; echo $A; cat; export B=1; touch kept"
    assert box.output(command, cwd="/tmp", env={"A": "é"}, stdin="in") == "/tmp\né\nin"
    assert box.output("cat; pwd; echo [$A$B]; ls /tmp/kept") == "/work\n[]\n/tmp/kept\n"


def test_large_input_arrives_whole_or_can_be_ignored(box):
    assert box.output("wc -c", stdin=NUMBERS) == f"{len(NUMBERS)}\n"
    assert box.output("echo done", stdin=NUMBERS) == "done\n"


def test_bytes_that_are_not_text_are_replaced(box):
    assert box.output(r"printf 'a\377b\0c\303'") == "a\ufffdb\0c\ufffd"


def test_a_command_that_leaves_a_child_does_not_hold_the_call(box):
    assert box.output("sleep 1000 & echo left") == "left\n"


def test_a_timeout_kills_all_and_keeps_the_output_so_far(box):
    result = box.call("exec", command=LINGER, timeout_seconds=0.5)
    assert "timeout_seconds" in failure(result)
    assert "--- timed_out: true ---" in text_of(result)

    ran = result["structuredContent"]
    assert (ran["outcome"], ran["stdout"]) == ("timed_out", "started\n")
    eventually(lambda: box.count("sleep") == 0)


def test_running_out_of_memory_is_an_error_with_a_remedy(server):
    if "memory_mb" in success(server.call("node_info")).get("unenforced", []):
        pytest.skip("this user has no cgroup to limit memory with")
    with Box(server, memory_mb=64) as box:
        hog = "exec python3 -c 'b\"x\" * (256 << 20)'"
        assert "--memory" in failure(box.call("exec", command=hog))


def test_output_at_the_limit_is_whole_and_a_byte_more_is_cut(box):
    for extra, truncated in ((0, False), (1, True)):
        ran = box.ask("exec", command=f"yes | head -c {MAX_OUTPUT_BYTES + extra}")
        assert (ran["truncated"], "cut" in ran["stdout"]) == (truncated, truncated)


def test_long_output_keeps_its_head_and_tail_in_whole_characters(box):
    result = box.call("exec", command="seq 200000; yes € | head -n 100000 | tr -d '\\n' >&2")
    ran = success(result)
    assert_cut_from(NUMBERS, ran["stdout"])
    assert_cut_from("€" * 100_000, ran["stderr"])
    assert ran["stdout"] in text_of(result)


def test_a_process_runs_on_and_its_logs_can_be_read_in_parts(box):
    command = "mkfifo gate; cat; echo $A $PWD; cat gate >&2; exit 4"
    process = start(box, command, cwd="/tmp", env={"A": "first"})
    first = eventually(lambda: (logs := box.ask("read_logs", **process))["stdout"] and logs)
    assert (first["stdout"], first["state"]) == ("first /tmp\n", "running")

    box.output("echo second > /tmp/gate")
    rest = final_logs(box, process, offset=first["next_offset"])
    assert (rest["stdout"], rest["stderr"], rest["exit_code"]) == ("", "second\n", 4)

    (listed,) = box.ask("list_processes")["processes"]
    assert listed.items() >= (process | {"command": command, "exit_code": 4}).items()


def test_a_new_sandbox_lists_no_processes(box):
    box.output("true")
    assert box.ask("list_processes") == {"processes": []}


def test_long_logs_keep_their_head_and_tail(box):
    logs = final_logs(box, start(box, "seq 50000"))
    assert logs["truncated"]
    assert_cut_from(NUMBERS[: NUMBERS.index("\n50001\n") + 1], logs["stdout"])


def test_killing_a_process_ends_all_that_it_started_and_keeps_its_logs(box):
    process = start(box, LINGER)
    eventually(lambda: box.count("sleep") == 2)

    assert box.ask("kill_process", **process)["exit_code"] == 137
    assert box.count("sleep") == 0
    assert box.ask("read_logs", **process)["stdout"] == "started\n"


def test_a_gentler_signal_lets_a_process_clean_up(box):
    process = start(box, "trap 'echo tidy; exit 0' TERM; sleep 1000 & wait")
    eventually(lambda: box.count("sleep") == 1)
    assert "TERM" in failure(box.call("kill_process", **process, signal="TREM"))

    box.ask("kill_process", **process, signal="TERM")
    assert final_logs(box, process).items() >= {"stdout": "tidy\n", "exit_code": 0}.items()


@pytest.mark.parametrize("tool", ["read_logs", "kill_process"])
def test_an_unknown_process_is_an_error_that_names_it(box, tool):
    assert "absent" in failure(box.call(tool, process_id="absent"))
