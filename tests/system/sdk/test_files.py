"""Files, and searching, replacing and watching them."""

import random

from harness.archives import contents, plant
from harness.probes import MIB
from sdk.results import column, holds

AWKWARD = "a b&c=d+e%41#f?é😀;.txt"


def test_files_keep_their_names_and_bytes(sdk, box):
    files = {AWKWARD: bytes(range(256)), "empty": b"", "big": random.Random(7).randbytes(MIB)}
    for path, content in files.items():
        assert holds(sdk.call("writeFile", box, path=path, data=content) or {}, size=len(content))

    # Or pytest would show how megabytes differ.
    are_stored = contents(box) == files
    are_read = {path: sdk.read("readFile", box, path=path) for path in files} == files
    assert are_stored and are_read


def test_a_range_is_read(both, box):
    plant(box, {"digits": b"0123456789"})
    assert both.read("readFile", box, path="digits", offset=2, length=3) == b"234"
    assert both.read("readFile", box, path="digits", offset=7) == b"789"
    assert both.read("readFile", box, path="digits", length=0) == b""


def test_files_are_described_moved_and_removed(sdk, both, box):
    folder = sdk.call("makeFolder", box, path="one/two", mode="0750")
    assert holds(folder, type="directory", mode="0750")
    assert both.call("statFile", box, path="one/two") == folder

    sdk.call("writeFile", box, path=AWKWARD, data=b"text", mode="0600")
    box.output(["ln", "-s", AWKWARD, "link"])
    assert holds(both.call("statFile", box, path="link"), type="symlink", link_target=AWKWARD)
    assert holds(both.call("statFile", box, path="link", follow=True), size=4, mode="0600")

    move = {"from": AWKWARD, "to": "link"}
    assert both.fail("moveFile", box, **move)["code"] == "conflict"
    moved = sdk.call("moveFile", box, **move, overwrite=True)
    assert moved == both.call("statFile", box, path="link")

    assert both.fail("removeFile", box, path="one")["code"] == "conflict"
    assert sdk.call("removeFile", box, path="one", recursive=True) is None
    assert column(both.call("listFiles", box), "name") == ["link"]


def test_a_listing_has_a_depth_and_globs(both, box):
    plant(box, dict.fromkeys(["top.py", "a/b/deep.py", "a/deep.md", "a/no.txt", "c/no.py"], b""))

    assert column(both.call("listFiles", box, path="a"), "name") == ["b", "deep.md", "no.txt"]
    found = both.call("listFiles", box, depth=0, include=["*.py", "*.md"], exclude=["c"])
    assert sorted(column(found, "name")) == ["deep.md", "deep.py", "top.py"]


def test_a_failed_transfer_has_the_nodes_error(sdk, both, http, box):
    assert both.fail("readFile", box, path=AWKWARD)["code"] == "not_found"
    assert both.fail("pullTree", box, path="nope")["code"] == "not_found"
    assert both.fail("pushTree", box, path=".", data=b"no tar" * 200)["code"] == "invalid_argument"

    # The refusal comes while most of the body is still to be sent.
    error = sdk.fail("writeFile", box, path="/tmp", data=bytes(5 * MIB))
    assert error == http.fail("writeFile", box, path="/tmp", data=b"")


def test_text_is_found_and_replaced(sdk, both, box):
    plant(box, {"a.py": "x\né = Cat(1)\ncat(2)\n".encode(), "b.md": b"cat(3)\n", "c": b"cat\0"})

    found = both.call("searchFiles", box, pattern="cat(", literal=True, ignore_case=True, limit=2)
    assert holds(found["matches"][0], line=2, text="é = Cat(1)")
    assert len(found["matches"]) == 2 and found["truncated"]
    assert len(both.call("searchFiles", box, pattern=r"x\s+é", multiline=True)["matches"]) == 1
    assert both.fail("searchFiles", box, pattern="(")["code"] == "invalid_argument"

    change = {"pattern": r"cat\((\d)\)", "replacement": r"dog[\1]", "exclude": ["*.md"]}
    foreseen = both.call("replaceInFiles", box, **change, dry_run=True)
    assert holds(foreseen, replacements=1, binary_files=1)
    assert sdk.call("replaceInFiles", box, **change) == foreseen

    sdk.call("replaceInFiles", box, pattern="x\n", replacement="", include=["*.py"])
    assert box.output("cat a.py b.md") == "é = Cat(1)\ndog[2]\ncat(3)\n"


def test_a_watch_reports_changes(sdk, box):
    change = "mkdir skipped é; mv é new; rmdir new"
    created, renamed, removed = sdk.watch(box, change, 3, path=".", exclude=["skipped"])
    assert created == {"type": "created", "path": "/work/é", "is_directory": True}
    assert holds(renamed, type="renamed", path="/work/new", old_path="/work/é")
    assert holds(removed, type="removed", path="/work/new")


def test_a_watch_can_leave_out_what_lies_deeper(sdk, box):
    box.output("mkdir -p top/inner")
    events = sdk.watch(box, "mkdir top/inner/unseen top/seen", 1, path="top", recursive=False)
    assert column(events, "path") == ["/work/top/seen"]
