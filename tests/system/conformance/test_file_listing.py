"""Describing a file, and listing a folder."""

from datetime import datetime

import pytest
from harness.archives import plant
from harness.emptied_box import *  # noqa: F403

PROJECT = dict.fromkeys(
    ["README.md", "a.py", "src/b.py", "src/c.txt", "src/deep/d.py", "src-old/e.py", "vendor/f.py"],
    b"",
)


def names(page):
    return [entry["path"].removeprefix("/work/") for entry in page["entries"]]


def listed(box, **query):
    return names(box.query("files/list", **query).ok())


def pages(box, **query):
    while True:
        page = box.query("files/list", **query).ok()
        yield names(page)
        if "next_cursor" not in page:
            return
        query["cursor"] = page["next_cursor"]


def test_stat_describes_a_file(box):
    box.output("printf 12345 >file; chmod 2750 file; touch -d @1600000000.25 file")
    info = box.query("files/stat", path="./file").ok()

    assert datetime.fromisoformat(info.pop("modified_at")).timestamp() == 1_600_000_000.25
    expected = {"name": "file", "path": "/work/file", "type": "file", "size": 5, "mode": "2750"}
    assert info == expected | {"uid": 0, "gid": 0}


def test_stat_tells_each_type_and_follows_a_link_on_request(box):
    box.output("mkdir folder; mkfifo fifo; ln -s folder link; ln -s nowhere dangling")
    types = {"/": "directory", "folder/": "directory", "fifo": "other", "dangling": "symlink"}
    assert {path: box.query("files/stat", path=path).ok()["type"] for path in types} == types

    assert box.query("files/stat", path="link").ok()["link_target"] == "folder"
    assert box.query("files/stat", path="link", follow=True).ok()["type"] == "directory"
    reply = box.query("files/stat", path="dangling", follow=True)
    assert "/work/dangling" in reply.refused(404, "not_found")


@pytest.mark.parametrize("time", [-86400, -86400.5], ids=["whole", "fraction"])
def test_a_time_before_1970_is_described(box, time):
    box.output(f"touch -d @{time} file")
    modified = box.query("files/stat", path="file").ok()["modified_at"]
    assert datetime.fromisoformat(modified).timestamp() == time


def test_a_listing_is_by_name_and_describes_entries_as_stat_does(box):
    assert box.query("files/list").ok() == {"entries": []}

    box.output("mkdir b; touch c .hidden b/inner; ln -s b a")
    expected = [box.query("files/stat", path=name).ok() for name in (".hidden", "a", "b", "c")]
    assert box.query("files/list").ok() == {"entries": expected}


def test_depth_goes_into_folders_but_not_through_links(box):
    box.output("mkdir -p a/b/c; ln -s .. a/up")
    assert listed(box, depth=2) == ["a", "a/b", "a/up"]
    assert listed(box, depth=0) == ["a", "a/b", "a/b/c", "a/up"]
    assert listed(box, path="a/up") == ["a/up/a"]


def test_globs_select_entries(box):
    plant(box, PROJECT)
    for include, exclude, expected in [
        ("*.py", ["vendor", "src-*"], ["a.py", "src/b.py", "src/deep/d.py"]),
        ("/*.py", [], ["a.py"]),
        ("src/*.py", [], ["src/b.py"]),
        ("src/**/*.py", [], ["src/b.py", "src/deep/d.py"]),
        ("*.{md,txt}", [], ["README.md", "src/c.txt"]),
        (["[a-b].py", "?.txt"], [], ["a.py", "src/b.py", "src/c.txt"]),
        ("[!a-e].py", [], ["vendor/f.py"]),
        ("deep/", [], ["src/deep", "src/deep/d.py"]),
    ]:
        assert listed(box, depth=0, include=include, exclude=exclude) == expected, include


def test_pages_of_any_size_add_up_to_the_whole(box):
    plant(box, PROJECT | dict.fromkeys(["src.py", "é/x", "bad\udcff/1", "bad\udcff/2"], b""))
    whole = listed(box, depth=0)
    assert len(whole) == 17

    for limit in (1, 2, 16, 17):
        expected = [whole[start : start + limit] for start in range(0, len(whole), limit)]
        assert list(pages(box, depth=0, limit=limit)) == expected


def test_a_cursor_outlives_the_entry_that_it_stopped_at(box):
    box.output("touch a b c d")
    cursor = box.query("files/list", limit=2).ok()["next_cursor"]
    box.output("rm a b")
    assert listed(box, cursor=cursor) == ["c", "d"]


def test_a_page_has_1000_entries_by_default(box):
    box.output("touch {1000..2000}")
    assert [len(page) for page in pages(box)] == [1000, 1]


def test_a_bad_listing_is_refused_with_the_cause(box):
    box.output("touch file")
    assert "/work/missing" in box.query("files/list", path="missing").refused(404, "not_found")
    for query, words in [
        ({"path": "file"}, "/work/file"),
        ({"cursor": "made up"}, "cursor"),
        ({"limit": 0}, "limit"),
        ({"limit": 10_001}, "10000"),
        ({"depth": -1}, "depth"),
        ({"include": "[a"}, "[ without a ]"),
        ({"include": "[z-a]"}, "[z-a]"),
        ({"exclude": "{a,b"}, "{ without a }"),
        ({"exclude": "a\\"}, "backslash"),
        ({"include": ""}, "empty"),
    ]:
        assert words in box.query("files/list", **query).refused(400, "invalid_argument")
