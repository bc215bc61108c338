"""What `execute_python` does with a script, and how it reports the end."""

import re

import pytest
from harness.mcp_client import failure, success, text_of
from python_tools.support import needing, printed

DURATION = r"--- duration_ms: \d+ ---"


def run(server, script, **arguments):
    return server.call("execute_python", script=script, **arguments)


@pytest.mark.parametrize(
    ("script", "sections"),
    [
        ("pass", ""),
        ("print(6 * 7)", "--- stdout ---\n42\n\n"),
        ("import os; os.write(2, b'why')", "--- stderr ---\nwhy\n"),
        ("import os; os.write(2, b'b'); print('a')", "--- stdout ---\na\n\n--- stderr ---\nb\n"),
    ],
)
def test_the_text_has_a_section_for_each_stream_that_is_not_empty(server, script, sections):
    assert re.fullmatch(f"{sections}--- exit_code: 0 ---\n{DURATION}", text_of(run(server, script)))


@pytest.mark.parametrize(
    ("script", "outcome", "exit_code"),
    [
        ("", "exited", 0),
        ("raise SystemExit(3)", "exited", 3),
        ("raise SystemExit(124)", "exited", 124),
        ("1 / 0", "exited", 1),
        ("def broken(:", "exited", 1),
        ("import os; os._exit(7)", "exited", 7),
        ("import os; os.kill(os.getpid(), 9)", "signaled", 137),
    ],
)
def test_a_script_that_ends_by_itself_is_no_failure_of_the_tool(server, script, outcome, exit_code):
    result = run(server, script)
    ending = success(result)
    assert (ending["outcome"], ending["exit_code"]) == (outcome, exit_code)
    assert not ending["timed_out"]
    assert f"--- exit_code: {exit_code} ---" in text_of(result)


@pytest.mark.parametrize("dependencies", [[], ["other"]])
def test_no_script_finds_anything_of_an_earlier_one(server, dependencies):
    script = """
import builtins, os, random, socket, subprocess, uuid
places = ["/work/mark", "/work/out/mark", "/tmp/mark", "/dev/shm/mark", "/etc/mark"]
assert not any(map(os.path.exists, places))
assert not hasattr(builtins, "mark") and "MARK" not in os.environ
assert subprocess.run(["pgrep", "sleep"]).returncode == 1

for place in places:
    open(place, "w").close()
builtins.mark = os.environ["MARK"] = "set"
subprocess.Popen(["sleep", "1000"])
print(socket.gethostname(), random.random(), uuid.uuid4(), hash("seed"))
"""
    runs = [printed(server, script, dependencies=dependencies).split() for _ in range(3)]
    assert [len(set(values)) for values in zip(*runs, strict=True)] == [3] * 4


def test_scripts_that_run_at_once_keep_their_own_output(server):
    calls = {n: server.begin_call("execute_python", script=f"print({n})") for n in range(20)}
    for number, call in calls.items():
        assert success(server.result(call))["stdout"] == f"{number}\n"


def test_a_script_is_the_main_module_of_an_ordinary_program(server):
    script = """
import atexit, inspect, multiprocessing, os, sys, threading

def square(number):
    return number * number

if __name__ == "__main__":
    assert (sys.stdin.read(), sys.argv[1:], os.getcwd()) == ("", [], "/work")
    assert inspect.getsource(square).startswith("def square")
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        print(pool.map(square, [2, 3]))
    atexit.register(print, "at exit")
    threading.Thread(target=lambda: (threading.main_thread().join(), print("thread"))).start()
"""
    assert printed(server, script) == "[4, 9]\nthread\nat exit\n"


def test_a_long_script_arrives_whole(server):
    assert printed(server, f"print(len('{'€' * 500_000}'))") == "500000\n"


def test_output_is_exact_and_invalid_bytes_are_replaced(server):
    script = r"import os; os.write(1, '€'.encode() * 30000 + b'a\n\n\nb\r\nc\xff\xe2\x82')"
    assert re.fullmatch("€{30000}a\n\n\nb\r\nc\ufffd+", printed(server, script))


def test_a_flood_keeps_the_head_and_tail_of_each_stream(server):
    script = """
import sys
for stream in (sys.stdout, sys.stderr):
    print("first", "€" * 5_000_000, "last", file=stream)
"""
    result = success(run(server, script))
    assert result["truncated"]
    for text in (result["stdout"], result["stderr"]):
        parts = re.fullmatch(r"(first €+)\n\[\.\.\. (\d+) bytes cut \.\.\.\]\n(€+ last\n)", text)
        head, cut, tail = parts.groups()
        assert len((head + tail).encode()) + int(cut) == 15_000_000 + len("first  last\n")
        assert 100_000 < len(text.encode()) <= 102_400


def test_a_timeout_is_a_failure_with_the_output_so_far_and_a_remedy(server):
    script = """
import signal, time
for number in (signal.SIGINT, signal.SIGTERM):
    signal.signal(number, signal.SIG_IGN)
open("/work/out/partial.txt", "w").close()
print("begun")
time.sleep(1000)
"""
    result = run(server, script, timeout_seconds=1)
    ending = f"--- exit_code: 124 ---\n{DURATION}\n--- timed_out: true ---"
    assert re.match(f"--- stdout ---\nbegun\n\n{ending}", failure(result))
    assert "larger timeout_seconds, up to 300" in text_of(result)
    assert result["structuredContent"]["outcome"] == "timed_out"
    assert [file["name"] for file in result["structuredContent"]["files"]] == ["partial.txt"]


def test_a_flood_without_end_stops_at_the_timeout(server):
    result = run(server, "while True: print('y' * 1000)", timeout_seconds=0.5)
    assert "--- timed_out: true ---" in failure(result)
    assert printed(server, "print('next')") == "next\n"


@pytest.mark.usefixtures("enforced")
def test_running_out_of_memory_is_a_failure_with_a_remedy(start):
    small = start("--memory", "128M")
    result = run(small, "hoard = b'x' * (256 << 20)")
    assert "--memory" in failure(result)
    assert result["structuredContent"]["outcome"] == "out_of_memory"
    assert printed(small, "print(len(b'x' * (32 << 20)))") == f"{32 << 20}\n"


def test_a_traceback_has_the_callers_own_lines_and_no_others(server):
    script = needing("tiny-lib") + "\ndef divide():\n    return 1 / 0\n\ndivide()\n"
    errors = success(run(server, script, dependencies=["other"]))["stderr"]
    assert re.findall(r"line (\d+), in (.+)\n +(.+)", errors) == [
        ("8", "<module>", "divide()"),
        ("6", "divide", "return 1 / 0"),
    ]
    assert errors.endswith("ZeroDivisionError: division by zero\n")


def test_a_syntax_error_names_its_line_and_nothing_runs(server):
    result = success(run(server, "print('ran')\nif True print(1)\n"))
    assert result["stdout"] == ""
    assert re.findall(r"line (\d+)", result["stderr"]) == ["2"]


def test_a_missing_module_points_to_dependencies(server):
    assert "`dependencies`" in text_of(run(server, "import tiny_lib"))


def test_output_is_reported_as_progress_while_the_script_runs(server):
    script = "import time; print('half way'); time.sleep(1000)"
    call = server.begin_call("execute_python", progress_token="script", script=script)
    assert "half way" in server.progress("script", "half way")["message"]
    server.cancel(call)


@pytest.mark.parametrize(
    ("arguments", "culprit"),
    [
        ({}, "script"),
        ({"script": 1}, "script"),
        ({"script": "", "timeout_seconds": 0}, "timeout_seconds"),
        ({"script": "", "timeout_seconds": -1}, "timeout_seconds"),
        ({"script": "", "dependencies": [1]}, "dependencies"),
        ({"script": "", "dependencies": {"other": "1.0"}}, "dependencies"),
    ],
)
def test_a_bad_argument_is_named(server, arguments, culprit):
    assert culprit in failure(server.call("execute_python", **arguments))
