"""Pushing and pulling folders as tar archives."""

import gzip
import random
import tarfile

import pytest
from harness.archives import (
    MODIFIED,
    contents,
    described,
    entry,
    file,
    folder,
    hard_link,
    pack,
    plant,
    pulled,
    symlink,
)
from harness.emptied_box import *  # noqa: F403
from harness.probes import stat_line

TREE = [
    folder("bin", 0o750),
    file("bin/run", b"#!/bin/sh\necho ran\n", 0o755),
    file("data", random.Random(0).randbytes(200_000), 0o600),
    folder("empty"),
    symlink("link", "bin"),
    symlink("nowhere", "/missing"),
    entry("pipe", tarfile.FIFOTYPE),
    folder("sealed", 0o555),
    file("sealed/empty", mode=0o444),
]
TREE_SIZE = {"entries": len(TREE), "size": sum(len(content) for _, content in TREE)}


@pytest.mark.core
def test_a_tree_arrives_and_comes_back_unchanged(box):
    assert box.push("new/tree", pack(*TREE)).ok() == TREE_SIZE
    assert box.output("cd new/tree; link/run") == "ran\n"
    assert box.output(stat_line("%Ts", "new/tree/{data,bin}")) == f"{MODIFIED}\n" * 2
    assert box.query("tree/size", path="new/tree").ok() == TREE_SIZE
    assert pulled(box, "new/tree") == described(*TREE)


def test_the_image_needs_neither_tar_nor_gzip(node):
    with node.api.create() as bare:
        bare.output("rm /usr/bin/tar /usr/bin/gzip")
        bare.push("tree", gzip.compress(pack(*TREE))).ok()
        assert pulled(bare, "tree") == described(*TREE)


def test_each_dialect_of_tar_is_read(box):
    outer = "é€" + "d" * 80
    long_names = [folder(outer), file(f"{outer}/{'f' * 90}", b"deep")]
    for dialect in (tarfile.USTAR_FORMAT, tarfile.GNU_FORMAT, tarfile.PAX_FORMAT):
        box.push(str(dialect), pack(*TREE, *long_names, dialect=dialect)).ok()
        assert pulled(box, str(dialect)) == described(*TREE, *long_names), dialect


def test_a_name_is_kept_byte_for_byte(box):
    names = ["--x", "two words", "line\nbreak", "bad\udcff", "e\u0301", "\xe9", "...", "x" * 255]
    odd = [*(file(name, b"text") for name in names), symlink("link", "é/" * 100)]
    for dialect in (tarfile.GNU_FORMAT, tarfile.PAX_FORMAT):
        size = box.push(str(dialect), pack(*odd, dialect=dialect)).ok()
        assert pulled(box, str(dialect)) == described(*odd), dialect
        assert size["entries"] == len(odd)


def test_archives_pass_to_and_from_gnu_tar(box):
    box.push("first", pack(*TREE[:6])).ok()
    box.output(
        "truncate -s 1M first/sparse; echo middle >>first/sparse; truncate -s 2M first/sparse;"
        "tar -C first --sparse -czf gnu.tgz .; tar -C first --sparse --posix -cf pax.tar ."
    )
    box.push("second", box.get("gnu.tgz").body).ok()
    box.push("third", box.get("pax.tar").body).ok()
    box.put("pulled.tar", box.pull("first").body).ok()
    box.output("mkdir fourth; tar -C fourth -xf pulled.tar")

    for copy in ("second", "third", "fourth"):
        assert pulled(box, copy) == pulled(box, "first"), copy


def test_hard_links_stay_one_file(box):
    linked = [file("a", b"shared"), folder("b"), hard_link("b/c", "a")]
    assert box.push("tree", pack(*linked)).ok() == {"entries": 3, "size": 6}
    assert box.output(stat_line("%n", "tree/a tree/b/c")) == "2\n2\n"
    assert pulled(box, "tree") == described(*linked)


def test_an_empty_folder_is_a_tree(box):
    assert box.push("tree", pack()).ok() == {"entries": 0, "size": 0}
    assert pulled(box, "tree") == {}


def test_a_push_merges_into_what_is_there(box):
    plant(box, {"kept": b"old", "inner/kept": b"old", "inner/changed": b"old"})
    box.output("chmod 700 inner")
    box.push(".", pack(folder("inner"), file("inner/changed", b"new"), file("a/b", b"new"))).ok()

    expected = {"kept": b"old", "inner/kept": b"old", "inner/changed": b"new", "a/b": b"new"}
    assert contents(box) == expected
    assert box.output(stat_line("%m", "inner a")) == "700\n755\n"


def test_a_link_to_a_folder_can_be_the_target(box):
    box.output("mkdir real; ln -s real link")
    box.push("link", pack(file("file"))).ok()
    assert pulled(box, "real") == pulled(box, "link") == described(file("file"))


def test_a_pushed_repository_with_a_link_to_a_folder_is_clean(box):
    box.push("first", pack(*TREE[:6])).ok()
    box.output("git init first")
    box.post("git/add", path="first").ok()
    commit = box.post("git/commit", path="first", message="Start").ok()["commit"]

    # The second push finds every read-only object already there.
    archive = box.pull("first").body
    for _ in range(2):
        box.push("second", archive).ok()
    assert pulled(box, "second") == pulled(box, "first")
    assert box.output("cd second; git status --short; git rev-parse HEAD") == f"{commit}\n"


def test_a_pull_reads_nothing_outside_its_folder(box):
    box.output("echo secret >canary; mkdir tree; ln -s ../canary tree/file; ln -s .. tree/up")
    assert pulled(box, "tree") == described(symlink("file", "../canary"), symlink("up", ".."))


def test_a_setuid_file_and_a_shut_folder_pass_and_can_be_removed(box):
    guarded = [file("setuid", b"text", 0o4755), folder("shut", 0), file("shut/file", b"text", 0)]
    box.push("tree", pack(*guarded)).ok()
    assert pulled(box, "tree") == described(*guarded)
    box.delete("files", path="tree", recursive=True).ok(204)


def test_many_small_files_pass(box):
    files = {f"{number % 30}/{number}": b"%d" % number for number in range(1000)}
    plant(box, files)
    assert contents(box) == files


def test_only_a_folder_is_a_tree(box):
    box.put("file", b"text").ok()
    for route in ("tree", "tree/size"):
        assert "/work/missing" in box.query(route, path="missing").refused(404, "not_found")
        assert "/work/file" in box.query(route, path="file").refused(400, "invalid_argument")
    for path in ("file", "file/below"):
        assert "/work/file" in box.push(path, pack(*TREE)).refused(400, "invalid_argument")
