"""`run_python_cell`: an interpreter that lasts."""

import pytest
from harness.mcp_client import failure, success, text_of
from python_tools.support import PNG, block, cell, needing, pictures, printed, value

SLEEP = "import time; print('asleep'); time.sleep(300)"

RICH = f"""
class Rich:
    def __repr__(self): return "plain"
    def _repr_html_(self): return "<table></table>"
    def _repr_markdown_(self): raise ValueError("a form that is broken")
    def _repr_png_(self): return {PNG!r}
"""


@pytest.fixture
def own(server):
    """The arguments that choose a sandbox of this test's own."""
    created = success(server.call("create_sandbox"))
    yield {"sandbox_id": created["sandbox_id"]}
    server.call("delete_sandbox", sandbox_id=created["sandbox_id"])


def test_without_an_id_one_sandbox_keeps_variables_imports_and_files(server):
    first = cell(server, "import math\nkept = 6\ndef more(): return 7\nopen('note', 'w').close()")
    second = cell(server, "open('note').close(); math.prod([kept, more()])", sandbox_id="")
    assert second["result"]["text"] == "42"
    assert (second["sandbox_id"], second["state_lost"]) == (first["sandbox_id"], False)

    result = server.call("run_python_cell", code="_ + 1", sandbox_id=first["sandbox_id"])
    assert text_of(result) == f"--- result ---\n43\n--- sandbox_id: {first['sandbox_id']} ---"


def test_first_cells_that_come_at_once_share_the_sandbox_and_take_turns(start):
    server = start()
    code = "count = globals().get('count', 0) + 1; count"
    calls = [server.begin_call("run_python_cell", code=code) for _ in range(4)]
    assert {success(server.result(call))["result"]["text"] for call in calls} == set("1234")


def test_another_sandbox_or_a_script_has_none_of_the_state(server, own):
    cell(server, "private = 1; open('private', 'w').close()")
    code = "import os; print('private' in globals(), os.path.exists('private'))"
    assert cell(server, code, **own)["stdout"] == printed(server, code) == "False False\n"


def test_the_other_tools_work_in_a_cells_sandbox(server):
    sandbox_id = cell(server, "open('/work/shared', 'w').write('by a cell')")["sandbox_id"]
    result = server.call("exec", sandbox_id=sandbox_id, command="cat shared")
    assert success(result)["stdout"] == "by a cell"


@pytest.mark.parametrize(
    ("code", "text"),
    [
        ("1 + 1", "2"),
        ("1\n'two'  # A comment\n\n", "'two'"),
        ("0", "0"),
        ("\ufeffword = '€'\r\nword\r\n", "'€'"),
        ("import asyncio\nawait asyncio.sleep(0, 'woke')", "'woke'"),
        ("import pickle\nclass Own: x = 5\npickle.loads(pickle.dumps(Own())).x", "5"),
        ("None", None),
        ("assigned = 1", None),
        ("if True:\n    1", None),
        ("", None),
    ],
)
def test_the_result_is_the_last_expression(server, code, text):
    result = cell(server, code)
    assert "exception" not in result
    assert result.get("result", {}).get("text") == text


def test_output_belongs_to_its_cell_even_from_other_programs(server):
    code = "import os; print('a'); os.system('echo b; echo c >&2'); print('€', end='')"
    result = cell(server, code)
    assert (result["stdout"], result["stderr"]) == ("a\nb\n€", "c\n")
    assert cell(server, "pass")["stdout"] == ""


def test_a_flood_and_a_long_value_keep_their_head_and_tail(server):
    result = cell(server, "long = 'head' + 'x' * 5_000_000 + 'tail'; print(long); long")
    assert result["truncated"]
    for text in (result["stdout"], result["result"]["text"]):
        assert text.strip("'\n").startswith("headx") and text.strip("'\n").endswith("xtail")
        assert "cut ...]" in text and len(text) <= 102_400


def test_a_value_comes_in_each_form_that_it_has(server):
    result = server.call("run_python_cell", code=RICH + "display(1, Rich()); Rich()")
    forms = {"text": "plain", "html": "<table></table>", "has_image": True}
    assert success(result)["result"] == forms
    assert success(result)["displays"] == [{"text": "1", "has_image": False}, forms]
    assert pictures(result) == [PNG, PNG]


def test_an_exception_has_frames_from_each_cell_and_keeps_what_ran(server, own):
    cell(server, "def divide(by):\n    return 1 / by", **own)
    result = server.call("run_python_cell", code="before = 1\ndivide(0)\nbefore = 2", **own)
    assert success(result)["exception"] == {
        "name": "ZeroDivisionError",
        "message": "division by zero",
        "traceback": [
            {"file": "<cell 2>", "line": 2, "function": "<module>", "source": "divide(0)"},
            {"file": "<cell 1>", "line": 2, "function": "divide", "source": "return 1 / by"},
        ],
    }
    assert "ZeroDivisionError: division by zero" in text_of(result)
    assert value(server, "before", **own) == "1"


def test_a_syntax_error_names_its_line_and_nothing_runs(server):
    result = cell(server, "print('ran')\nif True print(1)")
    (frame,) = result["exception"]["traceback"]
    assert (result["stdout"], result["exception"]["name"]) == ("", "SyntaxError")
    assert (frame["line"], frame["source"]) == (2, "if True print(1)")


@pytest.mark.parametrize(
    ("code", "name"),
    [
        ("raise SystemExit(3)", "SystemExit"),
        ("exit()", "SystemExit"),
        ("input()", "EOFError"),
        ("def again(): again()\nagain()", "RecursionError"),
        (r"raise ValueError('\udcff')", "ValueError"),
        ("class Odd:\n    def __repr__(self): raise KeyError\nOdd()", "KeyError"),
    ],
)
def test_an_awkward_exception_leaves_the_interpreter_running(server, own, code, name):
    assert cell(server, f"kept = 1\n{code}", **own)["exception"]["name"] == name
    assert value(server, "kept", **own) == "1"


@pytest.mark.usefixtures("enforced")
def test_a_cell_that_runs_out_of_memory_is_told_so_and_the_next_one_runs(start):
    server = start("--memory", "128M")
    assert "memory" in failure(server.call("run_python_cell", code="hoard = b'x' * (256 << 20)"))
    assert value(server, "1 + 1") == "2"


@pytest.mark.parametrize(
    "wait",
    [
        "while True: pass",
        "while True: print('y' * 1000)",
        "import subprocess; subprocess.run(['sleep', '300'])",
        "import asyncio; await asyncio.sleep(300)",
    ],
)
def test_a_timeout_interrupts_the_cell_and_keeps_the_variables(server, wait):
    cell(server, f"import asyncio, subprocess; kept = {wait!r}")
    result = server.call("run_python_cell", code=wait, timeout_seconds=0.3)
    assert "--- timed_out: true ---" in failure(result)
    assert result["structuredContent"]["exception"]["name"] == "KeyboardInterrupt"
    assert not result["structuredContent"]["state_lost"]
    assert value(server, "import asyncio; await asyncio.sleep(0, kept)") == repr(wait)


def test_output_is_streamed_and_cancelling_interrupts_and_keeps_the_variables(server):
    code = f"kept = 'on'; {SLEEP}"
    call = server.begin_call("run_python_cell", "cell", code=code, timeout_seconds=300)
    server.progress("cell", "asleep")
    server.cancel(call)
    assert value(server, "kept") == "'on'"


def test_a_cell_that_ignores_the_interrupt_is_killed_and_the_loss_is_told(server, own):
    cell(server, "import signal; kept = 1; signal.signal(signal.SIGINT, signal.SIG_IGN)", **own)
    result = server.call("run_python_cell", code=SLEEP, timeout_seconds=0.1, **own)
    assert "define variables again" in failure(result)
    assert result["structuredContent"]["state_lost"]
    assert value(server, "'kept' in globals()", **own) == "False"


def test_after_a_crash_the_next_cell_has_a_new_interpreter_and_the_old_files(server, own):
    code = "import os; open('left', 'w').close(); print('last words'); os._exit(3)"
    result = server.call("run_python_cell", code=code, **own)
    assert "exited with code 3" in failure(result)
    assert result["structuredContent"]["stdout"] == "last words\n"
    assert result["structuredContent"]["state_lost"]
    assert value(server, "open('left').read(), 'os' in globals()", **own) == "('', False)"


def test_a_default_sandbox_that_was_deleted_is_replaced_and_the_loss_is_told(server):
    old = cell(server, "pass")["sandbox_id"]
    success(server.call("delete_sandbox", sandbox_id=old))
    assert old in failure(server.call("run_python_cell", code="1", sandbox_id=old))

    result = cell(server, "1")
    assert result["state_lost"] and result["sandbox_id"] != old


def test_dependencies_add_up_and_stay_and_variables_are_kept(server, own):
    assert "`dependencies`" in cell(server, "kept = 1; import other", **own)["notes"][0]
    cell(server, "pass", dependencies="other", **own)
    cell(server, needing("tiny-lib==1.0"), **own)
    code = "import other, tiny_lib; kept, other.VERSION, tiny_lib.VERSION"
    assert value(server, code, **own) == "(1, '1.0', '1.0')"


def test_the_version_asked_for_last_is_the_one_imported(server, own):
    for version in ("1.0", "2.0", "1.0"):
        code = "from importlib.metadata import version; version('tiny-lib')"
        assert value(server, code, dependencies=[f"tiny-lib=={version}"], **own) == repr(version)


def test_dependencies_outlast_a_crash(server, own):
    cell(server, "pass", dependencies=["other"], **own)
    failure(server.call("run_python_cell", code="import os; os._exit(1)", **own))
    assert value(server, "import other; other.VERSION", **own) == "'1.0'"


def test_a_cell_whose_needs_cannot_be_met_does_not_run(server):
    cell(server, "ran = False")
    for metadata in (needing("no-such-package"), block("requires-python = '>=99'")):
        assert failure(server.call("run_python_cell", code=metadata + "ran = True"))
    assert value(server, "ran") == "False"
