"""A push that cannot be finished says why, and changes nothing."""

import gzip
import io
import lzma
import tarfile
import zipfile
from contextlib import contextmanager

import pytest
from harness.archives import entry, file, folder, hard_link, pack, plant, pulled, symlink
from harness.duplex import OpenRequest
from harness.emptied_box import *  # noqa: F403
from harness.probes import MIB
from harness.targets import SMALL
from harness.waiting import eventually

BLOCK = tarfile.BLOCKSIZE

# Each takes two blocks.
GOOD = [file("old", b"changed"), file("inner/new", b"added")]


@pytest.fixture(autouse=True)
def old_files(box):
    plant(box, {"canary": b"secret", "tree/old": b"untouched", "tree/inner/old": b"untouched"})


@contextmanager
def unchanged(box):
    before = pulled(box, ".")
    yield
    assert pulled(box, ".") == before


def refusal(box, archive):
    with unchanged(box):
        box.push("new/tree", archive).refused(400, "invalid_argument")
        return box.push("tree", archive).refused(400, "invalid_argument")


def zipped():
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr("old", "changed" * 1000)
    return buffer.getvalue()


@pytest.mark.parametrize("path", ["tree", "new/tree"])
def test_a_client_that_hangs_up_changes_nothing(box, path):
    before = pulled(box, ".")
    with OpenRequest(box.api, "PUT", box.route("tree", path=path)) as upload:
        upload.send(pack(*GOOD, file("big", bytes(MIB))))
        eventually(lambda: box.output("find . -type f -size +100k"))
        assert box.get("tree/old").body == b"untouched"

    eventually(lambda: not box.exec("find . -name '.?*'")["stdout"])
    assert pulled(box, ".") == before


def test_an_archive_that_is_cut_anywhere_is_refused(box):
    whole = pack(*GOOD)
    for size in (0, 100, BLOCK, BLOCK + 3, 2 * BLOCK, 2 * BLOCK + 100, 4 * BLOCK):
        assert "archive" in refusal(box, whole[:size]), size


def test_a_compressed_archive_that_is_cut_is_refused(box):
    whole = gzip.compress(pack(*GOOD))
    for archive in (whole[:5], whole[: len(whole) // 2], gzip.compress(pack(*GOOD)[: 2 * BLOCK])):
        assert "archive" in refusal(box, archive)


def test_a_damaged_header_is_refused(box):
    assert "archive" in refusal(box, pack(*GOOD).replace(b"inner/new", b"inner/bad"))


def test_damage_that_only_the_gzip_checksum_shows_is_refused(box):
    stored = gzip.compress(pack(*GOOD), compresslevel=0)
    assert "archive" in refusal(box, stored.replace(b"changed", b"damaged"))


def test_what_is_no_tar_archive_is_refused(box):
    text = b"just some text\n" * 100
    for body in (text, gzip.compress(text), zipped(), lzma.compress(pack(*GOOD))):
        assert "tar archive" in refusal(box, body)


def test_an_entry_that_leads_outside_is_refused_by_name(box):
    for *before, culprit in [
        [file("../canary")],
        [file("inner/../../canary")],
        [file("/work/canary")],
        [symlink("up", ".."), file("up/canary")],
        [symlink("up", "/work"), folder("up/made")],
    ]:
        assert culprit[0].name in refusal(box, pack(*GOOD, *before, culprit))


def test_a_hard_link_to_what_the_archive_lacks_is_refused(box):
    for original in ("../canary", "/work/canary", "up/canary", "inner/old"):
        archive = pack(*GOOD, symlink("up", "/work"), hard_link("link", original))
        assert original in refusal(box, archive)


def test_an_entry_that_cannot_be_made_is_refused_by_name(box):
    for culprit in (entry("device", tarfile.CHRTYPE), file("old/below"), file("x" * 256)):
        assert culprit[0].name[:20] in refusal(box, pack(*GOOD, culprit))


def test_a_folder_and_a_file_do_not_replace_each_other(box):
    for name, clash in [("inner", file("inner")), ("old", folder("old"))]:
        with unchanged(box):
            reply = box.push("tree", pack(file("added"), clash))
            assert f"/work/tree/{name}" in reply.refused(409, "conflict")


def test_a_link_in_the_target_is_never_written_through(box):
    box.output("ln -s .. tree/up; ln -s ../canary tree/link")
    with unchanged(box):
        assert "/work/tree/up" in box.push("tree", pack(file("up/canary"))).refused(409, "conflict")

    box.push("tree", pack(file("link", b"a file now"))).ok()
    assert box.output("cat canary tree/link") == "secreta file now"


def test_a_push_across_file_systems_is_whole_or_nothing(box):
    names = ["added", "dev/shm/added"]
    reply = box.push("/", pack(*map(file, names)))
    arrived = [box.get(f"/{name}").status == 200 for name in names]
    assert arrived == [reply.status == 200] * 2, reply.body


@pytest.mark.usefixtures("bounded_disk")
def test_a_push_that_fills_the_disk_says_so_and_frees_it(node, abilities):
    shape = {name: size for name, size in SMALL.items() if name not in abilities["unenforced"]}
    with node.api.create(**shape) as small:
        plant(small, {"old": b"untouched"})
        with unchanged(small):
            big = file("big", bytes((SMALL["disk_mb"] + 1) * MIB))
            archive = gzip.compress(pack(*GOOD, big), compresslevel=1)
            assert "space" in small.push(".", archive).refused(413, "too_large")
