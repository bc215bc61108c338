"""Uploading and downloading one file."""

import hashlib
import random

import pytest
from harness.duplex import LiveCommand, OpenRequest
from harness.probes import MIB, MemoryWatch, stat_line
from harness.thoroughness import IS_THOROUGH
from harness.waiting import eventually


@pytest.mark.core
def test_a_file_arrives_and_comes_back_unchanged(box):
    for size in (0, 19_000, MIB):
        data = random.randbytes(size)
        digest = hashlib.sha256(data).hexdigest()

        assert box.put("/work/data", data).ok() == {"size": size}
        assert box.output(["sha256sum", "data"]).split()[0] == digest
        assert hashlib.sha256(box.get("/work/data").body).hexdigest() == digest


@pytest.mark.parametrize("size", [8 * MIB, 8 * MIB + 1, 10 * MIB, 11 * MIB + 5000])
def test_what_follows_the_first_8_mib_is_exact(box, size):
    """That part may bypass the guest's cache, in whole blocks, and meet what is in that cache."""
    data = random.randbytes(size)
    assert box.put("data", data).ok() == {"size": size}
    assert box.get("data").body == data
    for offset, length in [(1, size), (4096, 10 * MIB - 4097)]:
        assert box.get("data", offset=offset, length=length).body == data[offset:][:length]

    changed = size - MIB // 2
    box.output(f"printf edit | dd of=data bs=1 seek={changed} conv=notrunc")
    assert box.get("data").body == data[:changed] + b"edit" + data[changed + 4 :]


@pytest.mark.backend("microvm")
def test_a_large_transfer_stays_out_of_the_guests_memory(box):
    def cached():
        return int(box.output(["awk", "/^Cached:/ { print $2 }", "/proc/meminfo"])) << 10

    before = cached()
    box.put("data", bytes(40 * MIB)).ok()
    assert len(box.get("data").body) == 40 * MIB
    assert cached() - before < 24 * MIB


def test_a_huge_file_passes_while_the_nodes_memory_stays_flat(node, box, target):
    if box.record["disk_mb"] < 2048:
        pytest.skip("this target's disk is too small")

    # Those streams are slow, and this is still far more than the node may hold.
    is_slow = target.runtime or (target.backend == "microvm" and not IS_THOROUGH)
    megabytes = 64 if is_slow else 1024
    sent = hashlib.sha256()

    def pieces():
        block = random.randbytes(MIB - 8)
        for number in range(megabytes):
            piece = number.to_bytes(8) + block
            sent.update(piece)
            yield piece

    memory = MemoryWatch(node)
    assert box.put("/work/big", pieces()).ok() == {"size": megabytes * MIB}
    with OpenRequest(box.api, "GET", box.file_route("/work/big")) as download:
        download.end_body()
        download.response.begin()
        received = hashlib.file_digest(download.response, "sha256")

    assert received.hexdigest() == sent.hexdigest()
    assert memory.growth() < 16 * MIB


def test_any_name_is_taken_literally(box):
    for name in ("two words", "--x", "line\nbreak", "é€", "a+b&c=%41?#", "$(id)", "x" * 255):
        box.put(f"/work/{name}", name.encode()).ok()
        assert box.output(["cat", f"./{name}"]) == name
        assert box.get(f"/work/{name}").body == name.encode()


def test_an_upload_makes_missing_folders(box):
    box.put("/new/deep/file", b"here").ok()
    assert box.output(stat_line("%m", "/new{,/deep,/deep/file}")) == "755\n755\n644\n"


def test_an_upload_keeps_the_mode_of_the_file_that_it_replaces(box):
    box.output("echo a much longer old text >script; chmod 750 script")
    box.put("/work/script", b"echo new").ok()
    assert box.output(stat_line("%m", "script") + "; ./script") == "750\nnew\n"


def test_an_upload_can_set_the_mode(box):
    for mode in ("600", "0755", "4711"):
        box.put("file", b"text", mode=mode).ok()
        assert int(box.output(stat_line("%m", "file")), 8) == int(mode, 8)

    for mode in ("rwx", "8", "-1", "", "17777"):
        assert "octal" in box.put("file", b"other", mode=mode).refused(400, "invalid_argument")
    assert box.get("file").body == b"text"


def test_a_program_that_has_the_old_file_open_goes_on_seeing_all_of_it(box):
    box.put("file", b"old").ok()
    with LiveCommand(box, "exec 3<file; echo open; read; cat - file <&3") as reader:
        assert reader.read(5) == b"open\n"
        box.put("file", b"new").ok()
        reader.send(b"\n")
        assert reader.read(6) == b"oldnew"


@pytest.mark.parametrize("path", ["/etc/debian_version", "/etc/hosts"])
def test_a_file_of_the_image_can_be_replaced(box, path):
    box.put(path, b"# mine\n").ok()
    assert box.output(["cat", path]) == "# mine\n"


def test_links_are_followed_and_kept(box):
    box.output("mkdir real; ln -s real folder; ln -s folder/file first; ln -s /work/first second")
    for content in (b"made through a dangling link", b"replaced"):
        box.put("/work/second", content).ok()
        assert box.get("/work/real/file").body == box.get("/work/second").body == content
    assert box.output("readlink first second") == "folder/file\n/work/first\n"


def test_a_file_that_claims_to_be_empty_is_read_to_its_end(box):
    assert box.get("/proc/version").body.startswith(b"Linux version")


def test_a_missing_file_is_not_found(box):
    box.output("ln -s nowhere dangling")
    for path in ("/work/missing", "/missing/too", "/work/dangling"):
        assert path in box.get(path).refused(404, "not_found")


def test_what_is_not_a_regular_file_is_refused_by_name(box):
    box.output("mkdir folder; mkfifo fifo; ln -s loop loop")
    for path in ("/work/folder", "/work/fifo", "/dev/zero", "/work/loop"):
        assert path in box.get(path).refused(400, "invalid_argument")
        assert path in box.put(path, b"x").refused(400, "invalid_argument")


def test_a_file_cannot_be_used_as_a_folder(box):
    assert "/etc/passwd" in box.put("/etc/passwd/below", b"x").refused(400, "invalid_argument")


@pytest.mark.parametrize("path", ["/work/old", "/work/new/folder/file"])
def test_a_broken_upload_leaves_everything_as_it_was(box, path):
    box.put("/work/old", b"untouched").ok()
    with OpenRequest(box.api, "PUT", box.file_route(path)) as upload:
        upload.send(bytes(MIB))
        eventually(lambda: box.output("find . -type f -size +100k"))
        assert box.get("/work/old").body == b"untouched"

    eventually(lambda: box.output("ls -A") == "old\n")
    assert box.get("/work/old").body == b"untouched"
