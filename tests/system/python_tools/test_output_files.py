"""Files that go in with `--copy`, and come back from /work/out."""

import base64

import pytest
from cli.support import files_in, make_files
from harness.mcp_client import failure, success, text_of
from python_tools.support import PNG, cell, pictures, printed, resources

BINARY = bytes(range(256))


def writing(files):
    """Code that leaves these in the output folder. Each content is a Python expression."""
    return "import pathlib\n" + "".join(
        f"path = pathlib.Path('/work/out', {name!r})\n"
        f"path.parent.mkdir(parents=True, exist_ok=True)\n"
        f"_ = path.write_bytes({content})\n"
        for name, content in files.items()
    )


def leave(server, files):
    return server.call("execute_python", script=writing(files))


def listed(result, key):
    return {file["name"]: file.get(key) for file in success(result)["files"]}


@pytest.fixture
def saved(home):
    return home / "not/yet/made"


@pytest.fixture
def saving(start, saved):
    return start("--output-dir", saved)


def test_text_pictures_and_other_files_come_back_each_in_its_form(server):
    result = leave(server, {"a table.csv": b"x,y\n", "deep/er/data": BINARY, "dot.png": PNG})
    sizes = {"a table.csv": 4, "deep/er/data": len(BINARY), "dot.png": len(PNG)}
    assert listed(result, "size") == sizes
    assert all(f"{name}: {size} bytes" in text_of(result) for name, size in sizes.items())
    assert pictures(result) == [PNG]

    found = resources(result)
    table = found.pop("file:///work/out/a%20table.csv")
    assert (table["mimeType"], table["text"]) == ("text/csv", "x,y\n")
    assert base64.b64decode(found.pop("file:///work/out/deep/er/data")["blob"]) == BINARY
    assert found == {}


def test_an_empty_file_comes_back(server, saving, saved):
    assert resources(leave(server, {"empty": b""}))["file:///work/out/empty"]["text"] == ""
    leave(saving, {"empty": b""})
    assert files_in(saved) == {"empty": ""}


def test_what_a_result_cannot_hold_is_listed_with_the_remedy(server):
    result = leave(server, {"large": "bytes(7 << 20)", "small": b"fits"})
    assert listed(result, "returned") == {"large": False, "small": True}
    assert "--output-dir" in text_of(result)


def test_only_plain_files_come_back(saving, saved):
    script = """
import os
os.symlink("/etc/passwd", "/work/out/link")
os.symlink("/etc", "/work/out/folder")
os.mkfifo("/work/out/pipe")
open("/work/out/plain", "w").close()
"""
    assert list(listed(saving.call("execute_python", script=script), "size")) == ["plain"]
    assert [path.name for path in saved.iterdir()] == ["plain"]


def test_a_script_may_remove_the_output_folder(server):
    assert printed(server, "import os; os.rmdir('/work/out'); print('gone')") == "gone\n"


def test_files_come_back_from_a_script_that_outlasts_the_ttl(start):
    script = "import time; time.sleep(1)\n" + writing({"late": b"1"})
    result = start("--ttl", 0.5).call("execute_python", script=script)
    assert listed(result, "returned") == {"late": True}


def test_files_are_saved_to_the_output_dir_whatever_their_size(saving, saved):
    result = leave(saving, {"deep/--größe.txt": b"text", "large": "bytes(7 << 20)", "a.png": PNG})
    assert listed(result, "saved_to") == {
        name: str(saved / name) for name in ("deep/--größe.txt", "large", "a.png")
    }
    assert (saved / "deep/--größe.txt").read_text() == "text"
    assert (saved / "large").read_bytes() == bytes(7 << 20)
    assert pictures(result) == [(saved / "a.png").read_bytes()] == [PNG]


def test_a_name_that_is_not_utf8_costs_no_other_file(saving, saved):
    result = leave(saving, {"bad\udcff": b"1", "good": b"2", "two\nlines": b"3"})
    assert success(result)["exit_code"] == 0
    assert files_in(saved).items() >= {"good": "2", "two\nlines": "3"}.items()


def test_saving_replaces_nothing_and_follows_no_link(saving, saved, home):
    make_files(home, {"private/canary": "untouched"})
    make_files(saved, {"report.txt": "the user's"})
    (saved / "link").symlink_to(home / "private")

    result = leave(saving, {"report.txt": b"new", "link/canary": b"changed"})
    assert listed(result, "saved_to")["report.txt"] == str(saved / "report-2.txt")
    assert "Not every file was saved" in text_of(result)

    leave(saving, {"report.txt": b"new"})
    assert files_in(saved) == {"report.txt": "the user's", "report-2.txt": "new"}
    assert files_in(home / "private") == {"canary": "untouched"}


def test_a_cell_gives_back_only_the_files_that_it_wrote(saving, saved):
    def names(code):
        return [file["name"] for file in cell(saving, code).get("files", [])]

    assert names(writing({"first": b"1", "second": b"2"})) == ["first", "second"]
    assert names("pass") == []
    assert names(writing({"second": b"two"})) == ["second"]
    assert files_in(saved) == {"first": "1", "second": "2", "second-2": "two"}


def test_each_script_gets_its_own_copy_of_the_files_as_they_are_now(start, home):
    make_files(home, {"project/numbers.txt": "1", "project/own.py": "ANSWER = 42"})
    server = start("--copy", f"{home}/project:/work")
    assert "/work (a copy)" in server.tools()["execute_python"]["description"]

    script = "import own; print(own.ANSWER, open('numbers.txt').read()); open('numbers.txt', 'w')"
    assert printed(server, script) == "42 1\n"
    assert printed(server, script) == "42 1\n"
    make_files(home, {"project/numbers.txt": "2"})
    assert printed(server, script) == "42 2\n"
    assert cell(server, script)["stdout"] == "42 2\n"


def test_copied_files_are_not_output_unless_the_script_changes_them(start, home):
    make_files(home, {"project/out/old": "old", "project/out/redone": "old"})
    server = start("--copy", f"{home}/project:/work")
    assert list(listed(leave(server, {"redone": b"anew", "new": b""}), "size")) == ["new", "redone"]


def test_a_cell_that_lies_about_its_files_touches_nothing_outside(saving, saved):
    names = ["../escaped", "..\0/x", "a\0", "/etc/passwd"]
    lie = [{"name": name, "size": 1} for name in names]
    cell(saving, "pass")
    before = saved.parent.stat().st_mode
    result = cell(saving, f"import cloche_setting as s; s.notebook.new_files = lambda: {lie!r}")
    assert not any("saved_to" in file for file in result["files"])
    assert saved.parent.stat().st_mode == before
    assert list(saved.parent.rglob("*")) == [saved]


def test_a_copy_whose_source_has_gone_fails_the_call_and_not_the_server(start, home):
    make_files(home, {"data.csv": "1"})
    server = start("--copy", f"{home}/data.csv:/work/")
    assert "/work/data.csv" in server.tools()["run_python_cell"]["description"]

    (home / "data.csv").unlink()
    assert "data.csv" in failure(server.call("execute_python", script=""))
    make_files(home, {"data.csv": "2"})
    assert printed(server, "print(open('data.csv').read())") == "2\n"
