"""Watching for changes to files."""

import itertools
from pathlib import Path

import pytest
from harness.archives import file, pack
from harness.emptied_box import *  # noqa: F403
from harness.host import read_proc
from harness.probes import jailed_processes
from harness.waiting import eventually
from harness.watches import Watch

# Events with long paths fill every buffer on the way to a client that does not read. Then more
# come than the kernel will queue. It merges equal neighbours, so two files take turns.
FLOOD = """
import os, sys
queue = int(open("/proc/sys/fs/inotify/max_queued_events").read())
for folder, count in ((sys.argv[1], 3000), (".", queue + 1000)):
    files = [os.open(f"{folder}/{name}", os.O_CREAT) for name in "ab"]
    for number in range(count):
        os.utime(files[number % 2])
"""


def summary(events):
    """One write may be reported more than once, so repeats are dropped."""
    lines = (
        " ".join(event[key] for key in ("type", "old_path", "path") if key in event)
        for event in events
    )
    return [line.replace("/work/", "") for line, _ in itertools.groupby(lines)]


@pytest.mark.core
def test_each_change_after_ready_is_reported_in_order(box):
    with Watch(box) as watch:
        box.output("echo text >a; mv a b; chmod 600 b; rm b")
        events = summary(watch.drain())
    assert events == ["created a", "modified a", "renamed a b", "modified b", "removed b"]


def test_an_event_says_whether_it_is_of_a_folder(box):
    with Watch(box) as watch:
        box.output("mkdir folder; ln -s folder $'odd\\nlink'")
        assert watch.drain() == [
            {"type": "created", "path": "/work/folder", "is_directory": True},
            {"type": "created", "path": "/work/odd\nlink", "is_directory": False},
        ]


def test_folders_old_and_new_are_watched(box):
    box.output("mkdir -p old/deep")
    with Watch(box) as watch:
        box.output(": >old/deep/file; mkdir -p a/b/c; : >a/b/c/early")
        made = ["old/deep/file", "a", "a/b", "a/b/c", "a/b/c/early"]
        assert set(summary(watch.drain())) == {f"created {path}" for path in made}

        box.output(": >a/b/c/late")
        assert summary(watch.drain()) == ["created a/b/c/late"]


def test_a_renamed_folder_is_watched_under_its_new_name(box):
    box.output("mkdir -p a/inner")
    with Watch(box) as watch:
        box.output("mv a b")
        assert summary(watch.drain()) == ["renamed a b"]
        box.output(": >b/inner/file")
        assert summary(watch.drain()) == ["created b/inner/file"]


def test_moving_out_of_sight_is_a_removal_and_into_it_a_creation(box):
    box.output("mkdir -p seen/folder; touch seen/folder/file")
    with Watch(box, path="seen") as watch:
        box.output("mv seen/folder outside")
        assert summary([watch.next()]) == ["removed seen/folder"]

        box.output("touch outside/file; mv outside seen/back")
        events = summary([watch.next(), watch.next()])
        assert events == ["created seen/back", "created seen/back/file"]


def test_a_change_through_the_api_is_one_event_and_shows_no_draft(box):
    with Watch(box) as watch:
        box.put("file", b"old").ok()
        assert summary(watch.drain()) == ["created file"]
        box.post("replace", pattern="old", replacement="new").ok()
        assert summary(watch.drain()) == ["modified file"]
        box.push("tree", pack(file("a/b"))).ok()
        assert summary(watch.drain())[:3] == ["created tree", "created tree/a", "created tree/a/b"]


def test_a_watch_can_be_shallow_or_leave_things_out(box):
    box.output("mkdir build src")
    with Watch(box, recursive=False) as shallow, Watch(box, exclude=["build", "*.tmp"]) as picky:
        box.output(": >build/a; : >src/b; : >src/c.tmp; : >top")
        assert summary(shallow.drain()) == ["created top"]
        assert summary([picky.next(), picky.next()]) == ["created src/b", "created top"]


def test_one_file_is_watched_across_its_replacement(box):
    box.output("touch file")
    with Watch(box, path="file") as watch:
        box.put("other", b"").ok()
        for _ in range(2):
            box.put("file", b"new").ok()
            assert summary([watch.next()]) == ["modified file"]


def test_a_watch_ends_with_its_folder(box):
    box.output("mkdir folder")
    with Watch(box, path="folder") as watch:
        box.output("rmdir folder")
        assert summary(iter(watch.next, None)) == ["removed folder"]


@pytest.mark.targets("namespace-root")
def test_hanging_up_frees_the_watch(node, box):
    def watchers():
        return [
            descriptor
            for pid in jailed_processes(node.process)
            for descriptor in Path(f"/proc/{pid}/fdinfo").glob("*")
            if "inotify" in read_proc(pid, f"fdinfo/{descriptor.name}")
        ]

    eventually(lambda: not watchers())
    with Watch(box):
        assert len(watchers()) == 1
    eventually(lambda: not watchers())


def test_an_overflow_is_reported_and_the_watch_goes_on(box):
    deep = "/".join(["x" * 250] * 15)
    box.post("files/mkdir", path=deep).ok()
    with Watch(box) as watch:
        box.output(["python3", "-c", FLOOD, deep])
        box.output("mkdir unseen")
        while (event := watch.next())["type"] != "overflow":
            assert event["path"] != "/work/unseen"
        assert event["path"] == "/work"

        box.output(": >unseen/file")
        assert summary(watch.drain()) == ["created unseen/file"]


def test_a_bad_watch_is_an_ordinary_error(box):
    assert "/work/missing" in box.query("watch", path="missing").refused(404, "not_found")
    assert "[a" in box.query("watch", exclude="[a").refused(400, "invalid_argument")
