"""Limits that cut a result, or leave something out of it."""

import pytest
from harness.processes import start
from limits.support import MIB


@pytest.fixture(autouse=True)
def empty_folder(box):
    yield
    box.output("find /work -mindepth 1 -delete")


def search(box, **options):
    return box.post("search", pattern="1", **options).ok()


@pytest.mark.parametrize("multiline", [False, True], ids=["a line", "a whole file"])
def test_a_passage(box, multiline):
    width = 16 * MIB - multiline  # A whole file's line break counts.
    box.output(f"printf '%0{width}d\n' 1 >at; printf '%0{width + 1}d\n' 1 >over")

    result = search(box, multiline=multiline)
    assert [match["path"] for match in result["matches"]] == ["/work/at"]
    assert [file["path"] for file in result["skipped"]] == ["/work/over"]


def test_the_text_of_a_match(box):
    line = "1".ljust(1024, "x")
    box.put("file", f"{line}\n{line}y\n".encode()).ok()
    assert [match["text"] for match in search(box)["matches"]] == [line, line]


def test_the_command_in_a_record(box):
    line = ": ".ljust(1024, "x")
    assert [start(box, one).get()["command"] for one in (line, line + "y")] == [line, line]


def test_matches(box):
    for lines, truncated in [(10_000, False), (10_001, True)]:
        box.put("file", b"1\n" * lines).ok()
        result = search(box, limit=10_000)
        assert (len(result["matches"]), result["truncated"]) == (10_000, truncated)


def test_the_bytes_of_matches(box):
    """A match takes its 1,000 bytes of text, and less than 32 more."""
    fewer, more = 8 * MIB // 1032, 8 * MIB // 1000
    for lines, truncated in [(fewer, False), (more, True)]:
        box.put("file", (b"1" * 1000 + b"\n") * lines).ok()
        result = search(box, limit=10_000)
        assert result["truncated"] == truncated
        assert fewer <= len(result["matches"]) < more


def test_the_bytes_of_a_listing(box):
    """An entry takes its 4,000 bytes of path, and less than 100 more."""
    folder = "/work" + ("/" + "x" * 209) * 19
    fewer, more = 8 * MIB // 4100, 8 * MIB // 4000 + 1
    for files, has_more in [(fewer, False), (more, True)]:
        box.output(f"mkdir -p {folder}; cd {folder}; seq -w {files} | xargs touch")
        page = box.query("files/list", path=folder, limit=10_000).ok()
        assert bool(page.get("next_cursor")) == has_more
        assert fewer <= len(page["entries"]) < more


def test_changed_files(box):
    box.output("for name in $(seq 10000); do echo 1 >$name; done")
    for files, truncated in [(10_000, False), (10_001, True)]:
        box.put(str(files), b"1").ok()
        result = box.post("replace", pattern="1", replacement="2", dry_run=True).ok()
        assert (len(result["files"]), result["truncated"]) == (10_000, truncated)
        assert result["replacements"] == files
