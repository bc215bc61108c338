"""Limits on what a script declares, and on what comes back from a script or a cell."""

import pytest
from limits.support import INVALID, KIB, MIB, check_pair
from python_tools.support import PNG, block


def post(api, tool, **arguments):
    return api.request("POST", f"/v1/tools/{tool}", arguments)


@pytest.fixture
def cell(box):
    """Runs code in an empty output folder, and gives the tool's whole result."""

    def run(code):
        box.output("mkdir -p out; find out -mindepth 1 -delete")
        code = f"import os; os.chdir('/work/out')\n{code}"
        return post(box.api, "run_python_cell", sandbox_id=box.id, code=code).ok()

    return run


def writing(count, content="b''"):
    return f"for name in range({count}): open(str(name), 'wb').write({content})"


def returned(result):
    return [block["type"] for block in result["content"] if block["type"] != "text"]


def notes(result):
    return " ".join(result["structured"].get("notes", []))


def test_the_block(box):
    def send(size):
        script = block("#".ljust(size - len("\n"), "x"))
        return post(box.api, "run_python_cell", sandbox_id=box.id, code=script)

    check_pair(send, 16 * KIB, INVALID)


def test_warnings(cell):
    for keys in (10, 11):
        result = cell(block(*(f"key{number} = 1" for number in range(keys))))
        assert notes(result).count("was ignored") == 10


def test_listed_files(cell):
    for count, is_told in [(1000, False), (1001, True)]:
        result = cell(writing(count))
        assert len(result["structured"]["files"]) == 1000
        assert ("first 1000 files" in notes(result)) == is_told


def test_entries_of_the_output_folder(node):
    for count, is_told in [(4000, False), (4001, True)]:
        script = f"import os\nfor name in range({count}): os.mkdir(f'out/{{name}}')"
        result = post(node.api, "execute_python", script=script).ok()
        assert ("4000 entries" in notes(result)) == is_told


def test_returned_files(cell):
    for count, is_told in [(32, False), (33, True)]:
        result = cell(writing(count))
        assert (len(returned(result)), "32 files" in notes(result)) == (32, is_told)


def test_returned_bytes(cell):
    assert returned(cell(writing(1, f"bytes({6 * MIB})"))) == ["file"]
    over = cell(writing(1, f"bytes({6 * MIB + 1})"))
    assert (returned(over), "6 MiB" in notes(over)) == ([], True)


def test_a_picture(cell):
    for size, kind in [(3_700_000, "image"), (3_700_001, "file")]:
        assert returned(cell(writing(1, f"{PNG!r}.ljust({size})"))) == [kind]


def test_displays(cell):
    for count, is_told in [(32, False), (33, True)]:
        result = cell(f"display(*range({count}))")
        assert len(result["structured"]["displays"]) == 32
        assert ("1 more displays" in notes(result)) == is_told


def test_the_bytes_of_displays(cell):
    """A display takes its text, and less than 100 bytes more."""
    for size, kept in [(MIB // 2 - 100, 16), (MIB // 2, 15)]:
        assert len(cell(f"display(*['x' * {size}] * 16)")["structured"]["displays"]) == kept


def test_frames(cell):
    for frames, first in [(64, "<module>"), (65, "down")]:
        code = f"def down(left): return down(left - 1) if left else 1 / 0\ndown({frames - 2})"
        traceback = cell(code)["structured"]["exception"]["traceback"]
        assert (len(traceback), traceback[0]["function"]) == (64, first)


def test_an_exceptions_name(cell):
    for size, is_cut in [(KIB, False), (KIB + 1, True)]:
        raised = cell(f"raise type('X' * {size}, (Exception,), {{}})")["structured"]["exception"]
        assert ("cut ...]" in raised["name"]) == is_cut
