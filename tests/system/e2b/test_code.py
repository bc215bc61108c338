"""The code interpreter: cells, contexts and results."""

import base64

import pytest
from harness.machines import plain_node
from harness.packages import build_wheel
from harness.thoroughness import only_if_thorough

from .nodes import E2bNode

PNG = b"\x89PNG\r\n\x1a\n" + bytes(16)
JPEG = b"\xff\xd8\xff\xe0" + bytes(16)
FORMS = {
    "html": "<b>é</b>",
    "markdown": "**bold**",
    "svg": "<svg/>",
    "latex": "$x^2$",
    "javascript": "start()",
    "json": {"a": [1, None]},
    "png": PNG,
    "jpeg": JPEG,
    "pdf": b"%PDF-1.7",
}


def printed(execution):
    assert execution.error is None, execution.error
    return "".join(execution.logs.stdout)


def test_cells_share_variables_and_are_counted(notebook):
    first = notebook.run_code("x = 6")
    assert (first.results, first.error, first.execution_count) == ([], None, 1)

    second = notebook.run_code("x * 7")
    assert (second.text, second.execution_count) == ("42", 2)


def test_a_last_semicolon_hides_the_result_unless_it_is_in_a_comment(notebook):
    cells = ("1;", "1;  # hidden\n", "1  # shown;", "'1;'")
    assert [notebook.run_code(code).text for code in cells] == [None, None, "1", "1;"]


def test_a_cell_may_be_indented_as_a_whole(notebook):
    code = """
        # As in a program's own function.
        for word in ("one", "two"):
            !echo shell
        word
    """
    execution = notebook.run_code(code)
    assert (printed(execution), execution.text) == ("shell\nshell\n", "two")
    assert notebook.run_code("    # Aside.\nif True:\n    x = 1\nx").text == "1"


def test_a_cell_runs_as_the_user_at_home(notebook):
    notebook.files.write("helper.py", "WORD = 'imported'")
    code = "import getpass, helper, os; print(getpass.getuser(), os.getcwd(), helper.WORD)"
    assert printed(notebook.run_code(code)) == "user /home/user imported\n"


def test_output_comes_while_the_cell_runs(notebook):
    code = """
import os, sys, time
print("waiting")
while not os.path.exists("go"):
    time.sleep(0.01)
print("größe", file=sys.stderr)
"""
    execution = notebook.run_code(code, on_stdout=lambda _: notebook.files.write("go", ""))
    assert (execution.logs.stdout, execution.logs.stderr) == (["waiting\n"], ["größe\n"])


def test_long_output_is_whole(notebook):
    expected = "".join(f"{n}\n" for n in range(50000))
    assert printed(notebook.run_code("for n in range(50000): print(n)")) == expected


def test_an_error_is_told_and_the_context_goes_on(notebook):
    errors = []
    failed = notebook.run_code("x = 1\nx / 0", on_error=errors.append)
    assert (failed.error.name, failed.error.value) == ("ZeroDivisionError", "division by zero")
    assert "x / 0" in failed.error.traceback and errors == [failed.error]

    assert notebook.run_code("def (").error.name == "SyntaxError"
    assert notebook.run_code("x").text == "1"


def test_a_timeout_interrupts_the_cell_and_keeps_its_variables(e2b, notebook):
    notebook.run_code("import time; x = 1")
    with pytest.raises(e2b.TimeoutException):
        notebook.run_code("time.sleep(600)", timeout=0.5)
    assert notebook.run_code("x", timeout=60).text == "1"


def test_a_crash_is_told_and_the_next_cell_runs(notebook):
    assert notebook.run_code("import os; os._exit(1)").error is not None
    assert notebook.run_code("1 + 1").text == "2"


def test_a_kill_ends_the_cell(e2b, notebook):
    with pytest.raises(e2b.TimeoutException):
        notebook.run_code(
            "import time; print(); time.sleep(600)", on_stdout=lambda _: notebook.kill()
        )


def test_envs_last_for_one_cell(interpreter):
    box = interpreter.Sandbox.create(envs={"A": "sandbox"})
    code = "import os; print(os.getenv('A'), os.getenv('B'))"
    assert printed(box.run_code(code, envs={"A": "cell", "B": "cell"})) == "cell cell\n"
    assert printed(box.run_code(code)) == "sandbox None\n"


def test_cells_can_await_and_escape_to_the_shell(notebook):
    assert notebook.run_code("import asyncio\nawait asyncio.sleep(0, 42)").text == "42"
    assert printed(notebook.run_code("print(1)\n!echo 2\nprint('''\n!3''')")) == "1\n2\n\n!3\n"


def test_a_package_from_pip_can_be_imported_at_once(notebook):
    wheel = build_wheel("tiny_lib", "2.0")
    notebook.files.write(wheel.file, wheel.content)
    code = f"%pip install --no-index {wheel.file}\nimport tiny_lib\nfloat(tiny_lib.VERSION)"
    execution = notebook.run_code(code)
    assert execution.text == "2.0", execution


def test_bash_is_the_other_language(e2b, notebook):
    assert printed(notebook.run_code("echo $((6 * 7)) $A", "bash", envs={"A": "a"})) == "42 a\n"
    assert notebook.run_code("exit 3", "bash").error is not None
    with pytest.raises(e2b.SandboxException, match=r"^501.*java"):
        notebook.run_code("1", "java")


def test_contexts_are_apart_and_can_be_restarted_and_removed(e2b, notebook):
    context = notebook.create_code_context(cwd="/tmp")
    assert (context.language, context.cwd) == ("python", "/tmp")
    assert context in notebook.list_code_contexts()

    notebook.run_code("x = 1")
    assert notebook.run_code("x", context=context).error.name == "NameError"
    assert printed(notebook.run_code("import os; print(os.getcwd())", context=context)) == "/tmp\n"

    notebook.restart_code_context(context)
    assert notebook.run_code("os", context=context).error.name == "NameError"
    assert notebook.run_code("x").text == "1"

    notebook.remove_code_context(context)
    assert context not in notebook.list_code_contexts()
    for call in (notebook.remove_code_context, lambda one: notebook.run_code("1", context=one)):
        with pytest.raises(e2b.NotFoundException):
            call(context)


def test_a_context_works_in_a_copy_of_the_disk(notebook):
    context = notebook.create_code_context(language="bash", cwd="/usr")
    (child,) = notebook.fork()
    assert printed(child.run_code("pwd", context=context)) == "/usr\n"


def test_a_result_has_each_rich_form(notebook):
    for name, form in FORMS.items():
        code = f"class Rich:\n    def _repr_{name}_(self): return {form!r}\nRich()"
        (result,) = notebook.run_code(code).results
        assert result.is_main_result and set(result.formats()) == {"text", name}
        assert result[name] == (base64.b64encode(form).decode() if type(form) is bytes else form)


def test_an_array_is_a_list_in_json(notebook):
    code = "import array, datetime; [array.array('i', [1, 2]), datetime.date(2000, 1, 2)]"
    assert notebook.run_code(code).results[0].json == [[1, 2], "2000-01-02"]


def test_what_is_displayed_comes_before_the_main_result(notebook):
    seen = []
    execution = notebook.run_code("display([1]); display([2]); {'a': 3}", on_result=seen.append)
    forms = [(result.json, result.is_main_result) for result in execution.results]
    assert forms == [([1], False), ([2], False), ({"a": 3}, True)] and seen == execution.results


@only_if_thorough
class TestTheImagePython:
    @pytest.fixture
    def node(self, site, home):
        """A build cannot pass its ceiling, so another node makes the image."""
        with plain_node(site, home / "builder") as builder:
            builder.api.create(image="python")
        with E2bNode(site, home, templates={}) as running:
            yield running

    def test_it_has_data_frames_and_plots(self, notebook):
        (frame,) = notebook.run_code("import pandas; pandas.DataFrame({'a': [1, 2]})").results
        assert frame.data == {"a": [1, 2]} and "<table" in frame.html
        (total,) = notebook.run_code("{'sum': pandas.Series([1, 2]).sum()}").results
        assert total.json == {"sum": 3}

        code = "%matplotlib inline\nimport matplotlib.pyplot as plt\nplt.plot([1, 2])\nplt.show()"
        (plot,) = notebook.run_code(code).results
        assert base64.b64decode(plot.png).startswith(PNG[:8]) and plot.chart is None
