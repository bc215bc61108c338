"""Whole folders, as tar archives and as folders of the host."""

import gzip
import os
import stat

import pytest
from harness.archives import described, file, folder, hard_link, pack, pulled, symlink, unpack
from sdk.steps import break_off, rewrite

LONG = "n" * 120

TREE = [
    folder("bin", 0o750),
    file("bin/run", b"#!/bin/sh\n", 0o755),
    folder("empty"),
    file("a b&é#.dat", bytes(range(256)), 0o600),
    file(LONG),
    symlink("link", "bin/run"),
    symlink("dangling", "/no/such/file"),
]


def snapshot(root):
    """What `described` gives, for a folder of the host."""

    def entry(path):
        name, mode = str(path.relative_to(root)), stat.S_IMODE(path.lstat().st_mode)
        if path.is_symlink():
            return symlink(name, os.fspath(path.readlink()))
        return folder(name, mode) if path.is_dir() else file(name, path.read_bytes(), mode)

    return described(*map(entry, root.rglob("*")))


def test_an_archive_goes_in_and_comes_out(sdk, both, box):
    size = sdk.call("pushTree", box, path="a tree", data=gzip.compress(pack(*TREE)))
    assert size == {"entries": len(TREE), "size": 266}
    assert both.call("measureTree", box, path="a tree") == size
    assert unpack(sdk.read("pullTree", box, path="a tree")) == described(*TREE)


def test_a_folder_keeps_its_modes_and_links_both_ways(sdk, box, tmp_path):
    local = tmp_path / "a copy"
    box.push("original", pack(*TREE)).ok()

    sdk.call("pullFolder", box, path="original", local=str(local))
    assert snapshot(local) == described(*TREE)

    sdk.call("pushFolder", box, path="again", local=str(local))
    assert pulled(box, "again") == described(*TREE)


def test_a_pull_merges_and_has_every_name_of_a_file(sdk, box, tmp_path):
    box.push(".", pack(file("one", b"new"), hard_link("two", "one"))).ok()
    (tmp_path / "one").write_bytes(b"old")
    (tmp_path / "mine").write_bytes(b"kept")

    sdk.call("pullFolder", box, path=".", local=str(tmp_path))
    found = {path.name: path.read_bytes() for path in tmp_path.iterdir()}
    assert found == {"one": b"new", "two": b"new", "mine": b"kept"}


def test_a_folder_is_copied_as_the_user_named(sdk, http, box, tmp_path):
    as_stranger = {"path": ".", "user": "stranger"}
    error = http.fail("pullTree", box, **as_stranger)

    assert sdk.fail("pullFolder", box, **as_stranger, local=str(tmp_path)) == error
    assert sdk.fail("pushFolder", box, **as_stranger, local=str(tmp_path)) == error


def test_pushing_a_missing_folder_changes_nothing(sdk, box, tmp_path):
    sdk.fail("pushFolder", box, path="copy", local=str(tmp_path / "nope"))
    assert pulled(box, ".") == {}


@pytest.mark.parametrize("trick", ["dots", "absolute", "symlink", "old symlink", "hard link"])
def test_a_pull_never_writes_outside_its_target(relayed, relay, box, tmp_path, trick):
    outside, target = tmp_path / "outside", tmp_path / "target"
    outside.mkdir()
    target.mkdir()
    (outside / "mine").write_bytes(b"kept")
    (target / "old").symlink_to(outside)
    before = snapshot(outside)

    entries = {
        "dots": [file("../outside/mine", b"changed")],
        "absolute": [file(f"{outside}/mine", b"changed")],
        "symlink": [symlink("new", str(outside)), file("new/mine", b"changed")],
        "old symlink": [file("old/mine", b"changed")],
        "hard link": [hard_link("new", "../outside/mine"), file("new", b"changed")],
    }[trick]
    relay.plan("pullTree", rewrite(lambda _: pack(*entries)))

    # It may refuse the archive, or find the entry a harmless place.
    relayed.ask("pullFolder", box, path=".", local=str(target))
    assert relay.seen("pullTree")
    assert snapshot(outside) == before


def test_a_pull_that_breaks_off_is_an_error(relayed, relay, box, tmp_path):
    box.put("big", bytes(100_000)).ok()
    relay.plan("pullTree", break_off)

    assert relayed.fail("pullFolder", box, path=".", local=str(tmp_path))["code"] == "unreachable"
    assert not (tmp_path / "big").exists()
