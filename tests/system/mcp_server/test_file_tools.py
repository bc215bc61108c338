"""read_file, write_file and list_dir."""

import base64
import hashlib
import re

import pytest
from harness.mcp_client import failure, success, text_of
from harness.probes import MIB
from mcp_server.support import PICTURE

MAX_OUTPUT_BYTES = 102400


def write_bytes(box, path, content):
    box.ask(
        "write_file", path=path, content=base64.encodebytes(content).decode(), encoding="base64"
    )


def names_in(listing):
    return [entry["name"] for entry in listing["entries"]]


@pytest.mark.parametrize("text", ["", "naïve 😀\r\n", "\ufeffmarked"], ids=repr)
def test_text_comes_back_as_it_was_written(box, text):
    assert box.ask("write_file", path="a/b/c d", content=text)["size"] == len(text.encode())

    result = box.call("read_file", path="/work/a/b/c d")
    assert text in text_of(result)
    assert success(result) == {
        "path": "/work/a/b/c d",
        "size": len(text.encode()),
        "content": text,
        "encoding": "utf-8",
        "truncated": False,
    }


def test_a_write_replaces_the_file_and_can_set_its_mode(box):
    box.ask("write_file", path="run", content="a much longer text than the next")
    box.ask("write_file", path="run", content="#!/bin/sh\necho ran", mode="755")
    assert box.output("./run") == "ran\n"


def test_a_large_write_arrives_whole(box):
    content = bytes(range(256)) * (8 * MIB // 256)
    write_bytes(box, "large", content)
    assert box.output("sha256sum large").split()[0] == hashlib.sha256(content).hexdigest()


def test_long_binary_data_can_be_read_to_its_end_in_base64(box):
    content = bytes(range(256)) * 500
    write_bytes(box, "data", content)

    first = box.call("read_file", path="data")
    offset = int(re.search(r"offset (\d+)", text_of(first))[1])
    parts = [success(first), box.ask("read_file", path="data", offset=offset)]

    forms = [(part["encoding"], part["truncated"]) for part in parts]
    assert forms == [("base64", True), ("base64", False)]
    assert b"".join(base64.b64decode(part["content"]) for part in parts) == content


def test_a_picture_comes_back_as_an_image_whatever_its_name(box):
    write_bytes(box, "picture", PICTURE)
    (image,) = (one for one in box.call("read_file", path="picture")["content"] if "data" in one)
    assert (image["mimeType"], base64.b64decode(image["data"])) == ("image/png", PICTURE)


def test_a_long_text_keeps_its_head_and_tail_and_says_where_the_rest_is(box):
    text = "a" + "€" * 60_000
    box.ask("write_file", path="long", content=text)

    read = box.ask("read_file", path="long")
    assert read["truncated"]
    head, cut, offset, tail = re.split(r"\n\[\D+(\d+) bytes cut\D+(\d+)\D+\]\n", read["content"])

    middle = box.ask("read_file", path="long", offset=int(offset), length=int(cut))
    assert head + middle["content"] + tail == text


def test_a_text_at_the_limit_is_whole(box):
    box.output(f"yes | head -c {MAX_OUTPUT_BYTES} > full")
    read = box.ask("read_file", path="full")
    assert (len(read["content"]), read["truncated"]) == (MAX_OUTPUT_BYTES, False)


@pytest.mark.parametrize(
    ("span", "content"),
    [
        ({"offset": 2, "length": 3}, "234"),
        ({"offset": 8}, "89"),
        ({"offset": 99}, ""),
        ({"length": 0}, ""),
    ],
    ids=str,
)
def test_a_range_is_read(box, span, content):
    box.ask("write_file", path="digits", content="0123456789")
    assert box.ask("read_file", path="digits", **span)["content"] == content


def test_a_link_and_a_file_with_no_size_are_read(box):
    box.output("ln -s /proc/version link")
    assert box.ask("read_file", path="link")["content"].startswith("Linux version")


@pytest.mark.parametrize(
    ("tool", "arguments", "words"),
    [
        ("read_file", {"path": "absent"}, "absent"),
        ("read_file", {"path": "/etc"}, "list_dir"),
        ("read_file", {"path": "pipe"}, "pipe"),
        ("read_file", {"path": "/etc/hosts", "offset": -1}, "offset"),
        ("write_file", {"path": "/etc", "content": ""}, "/etc"),
        ("write_file", {"path": "/etc/passwd/below", "content": "x" * MIB}, "/etc/passwd"),
        ("write_file", {"path": "new", "content": "%%", "encoding": "base64"}, "base64"),
        ("write_file", {"path": "new", "content": "", "encoding": "utf8"}, "utf-8"),
        ("write_file", {"path": "new", "content": "", "mode": "rwx"}, "octal"),
        ("list_dir", {"path": "absent"}, "absent"),
        ("list_dir", {"path": "/etc/passwd"}, "/etc/passwd"),
    ],
    ids=lambda value: str(value)[:40],
)
def test_a_failure_names_its_cause_and_changes_nothing(box, tool, arguments, words):
    box.output("mkfifo pipe")
    assert words in failure(box.call(tool, **arguments))
    assert names_in(box.ask("list_dir")) == ["pipe"]


def test_a_listing_has_types_and_sizes_to_the_depth_asked(box):
    assert "empty" in text_of(box.call("list_dir"))
    box.output("mkdir -p a/b; printf 123 > a/b/c; ln -s a link")

    kinds = {entry["name"]: entry["type"] for entry in box.ask("list_dir")["entries"]}
    assert kinds == {"a": "directory", "link": "symlink"}

    deep = box.call("list_dir", path="a", depth=0)
    assert names_in(success(deep)) == ["b", "c"]
    assert "file\t3\t/work/a/b/c" in text_of(deep)


def test_a_long_listing_comes_in_pages(box):
    box.output("touch {1000..1700}")
    first = box.call("list_dir")
    cursor = success(first)["next_cursor"]
    assert cursor in text_of(first).splitlines()[-1]

    rest = box.ask("list_dir", cursor=cursor)
    assert "next_cursor" not in rest
    assert names_in(success(first)) + names_in(rest) == [str(n) for n in range(1000, 1701)]
