"""The SDK has its own tar code, since Python's would trust a sandbox's archive."""

import os
import socket
import stat

import cloche
import pytest


@pytest.fixture
def umask():
    before = os.umask(0o027)
    yield
    os.umask(before)


def mode_of(path):
    return stat.S_IMODE(path.lstat().st_mode)


def test_a_pull_applies_the_umask_and_drops_set_id_bits(box, tmp_path, umask):
    box.exec(
        "mkdir shut; touch -d @1600000000 shut/tool shut; chmod 6777 shut/tool; chmod 555 shut"
    )
    box.files.pull_folder(".", tmp_path)

    shut, tool = tmp_path / "shut", tmp_path / "shut/tool"
    assert (mode_of(shut), mode_of(tool)) == (0o550, 0o750)
    assert shut.stat().st_mtime == tool.stat().st_mtime == 1_600_000_000


def test_a_link_in_the_way_of_a_folder_stops_a_pull_before_any_change(box, tmp_path):
    target, outside = tmp_path / "target", tmp_path / "outside"
    target.mkdir()
    outside.mkdir()
    (target / "way").symlink_to(outside)
    box.exec("mkdir way; touch first way/file")

    with pytest.raises(cloche.ConflictError, match="way"):
        box.files.pull_folder(".", target)
    assert [*target.iterdir(), *outside.iterdir()] == [target / "way"]


def test_odd_names_and_kinds_go_there_and_back(box, tmp_path, monkeypatch):
    source, copy = tmp_path / "source", tmp_path / "copy"
    odd = os.fsdecode(b"\xff" + b"long" * 50)
    (source / odd).mkdir(parents=True)
    (source / odd / odd).write_bytes(b"data")
    (source / "twin").hardlink_to(source / odd / odd)
    os.mkfifo(source / "pipe")

    monkeypatch.chdir(source)
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind("socket")
    box.files.push_folder(source, "tree")
    box.files.pull_folder("tree", copy)

    assert {path.name for path in copy.iterdir()} == {odd, "twin", "pipe"}
    assert (copy / "twin").samefile(copy / odd / odd)
    assert (copy / "twin").read_bytes() == b"data"
    assert (copy / "pipe").is_fifo()
