"""Reading, writing, listing, moving and removing files."""

import io
import random
from datetime import UTC, datetime, timedelta

import pytest

from .support import output

# It has what a reader of forms could take for the end of a part.
BINARY = b"\r\n--\r\n\r\n--" + random.Random(10).randbytes(3 << 20) + b"\r\n--"


def owners(box, *paths):
    return output(box, f"stat -c %U:%G {' '.join(paths)}", user="root").split()


def test_a_write_makes_parents_and_replaces_what_was_there(e2b, box):
    box.files.write('a/b/naïve & "odd".txt', "a much longer text")
    written = box.files.write('a/b/naïve & "odd".txt', "größe ✓")

    assert (written.name, written.type) == ('naïve & "odd".txt', e2b.FileType.FILE)
    assert written.path == '/home/user/a/b/naïve & "odd".txt'
    assert box.files.read(written.path) == output(box, "cat a/b/*") == "größe ✓"
    assert owners(box, "/home/user/a", "/home/user/a/b/*") == ["user:user"] * 2


@pytest.mark.parametrize(
    ("wrap", "options"),
    [
        (bytes, {}),
        (bytes, {"use_octet_stream": True}),
        (bytes, {"gzip": True}),
        (io.BytesIO, {}),
        (io.BytesIO, {"use_octet_stream": False}),
        (io.BytesIO, {"gzip": True}),
    ],
)
def test_every_kind_of_upload_keeps_every_byte(box, wrap, options):
    for content in (BINARY, b""):
        box.files.write("data", wrap(content), **options)
        assert box.files.read("data", format="bytes") == content


def test_a_read_can_be_streamed_or_compressed(box):
    box.files.write("data", BINARY)
    assert b"".join(box.files.read("data", format="stream")) == BINARY
    assert box.files.read("data", format="bytes", gzip=True) == BINARY


def test_one_call_writes_many_files(box):
    files = {"one": "1", "deep/two é": "2", "/tmp/three": ""}
    written = box.files.write_files([{"path": path, "data": data} for path, data in files.items()])

    paths = [one.path for one in written]
    assert paths == ["/home/user/one", "/home/user/deep/two é", "/tmp/three"]
    assert [box.files.read(path) for path in paths] == list(files.values())


def test_the_user_gives_the_home_and_the_owner(box):
    assert box.files.write("~/note", "root's", user="root").path == "/root/note"
    assert box.files.read("note", user="root") == "root's"
    assert owners(box, "/root/note") == ["root:root"]
    assert not box.files.exists("note")


def test_the_user_is_no_limit_on_where_files_are(box):
    """E2B's specification has it only for "setting file ownership and resolving relative paths"."""
    box.files.write("/app/src/main.py", "pass")
    box.files.write("/top", "level")
    assert box.files.make_dir("/srv/made/here") is True
    made = ("/app", "/app/src", "/app/src/main.py", "/top", "/srv/made", "/srv/made/here")
    assert owners(box, *made) == ["user:user"] * len(made)
    assert owners(box, "/srv") == ["root:root"]

    box.commands.run("mkdir -m 700 /private; echo root >/private/note", user="root")
    assert box.files.read("/private/note") == "root\n"
    assert [entry.name for entry in box.files.list("/private")] == ["note"]
    assert box.files.rename("/private/note", "/private/moved").owner == "root"
    box.files.remove("/private")
    assert not box.files.exists("/private")


def test_info_describes_files_folders_and_links(e2b, box):
    box.commands.run("printf 12345 >file; chmod 640 file; mkdir -m 750 folder; ln -s file link")

    file = box.files.get_info("file")
    assert (file.name, file.path, file.type) == ("file", "/home/user/file", e2b.FileType.FILE)
    assert (file.size, file.mode, file.permissions) == (5, 0o640, "-rw-r-----")
    assert (file.owner, file.group, file.symlink_target) == ("user", "user", None)
    assert abs(datetime.now(UTC) - file.modified_time) < timedelta(minutes=1)

    folder = box.files.get_info("folder")
    assert (folder.type, folder.permissions) == (e2b.FileType.DIR, "drwxr-x---")

    link = box.files.get_info("link")
    assert (link.type, link.symlink_target_type) == (e2b.FileType.SYMLINK, e2b.FileType.FILE)
    assert link.symlink_target.endswith("file")
    assert box.files.read("link") == "12345"


def test_a_list_goes_as_deep_as_asked(box):
    box.commands.run("mkdir -p top/a/b; touch top/.hidden top/a/one top/a/b/two")

    def paths(**options):
        entries = box.files.list("top", **options)
        return [entry.path.removeprefix("/home/user/top/") for entry in entries]

    assert paths() == [".hidden", "a"]
    assert paths(depth=2) == [".hidden", "a", "a/b", "a/one"]
    assert paths(depth=9) == [".hidden", "a", "a/b", "a/b/two", "a/one"]


def test_a_long_list_is_whole(box):
    box.commands.run("mkdir many; cd many; seq 10500 | xargs touch")
    assert sorted(int(entry.name) for entry in box.files.list("many")) == list(range(1, 10501))


def test_folders_are_made_moved_and_removed(e2b, box):
    assert box.files.make_dir("a/b") is True
    assert box.files.make_dir("a/b") is False
    box.files.write("a/b/note", "moved along")

    moved = box.files.rename("a", "new/place")
    assert (moved.path, moved.type) == ("/home/user/new/place", e2b.FileType.DIR)
    assert box.files.read("new/place/b/note") == "moved along"
    assert owners(box, "/home/user/new") == ["user:user"]
    assert not box.files.exists("a")

    for _ in range(2):
        box.files.remove("new")
        assert not box.files.exists("new")


def test_what_is_missing_is_not_found(e2b, box):
    files = box.files
    for call in (files.read, files.get_info, files.list, lambda path: files.rename(path, "other")):
        with pytest.raises(e2b.FileNotFoundException, match="missing"):
            call("missing")


def test_a_file_and_a_folder_are_not_taken_for_each_other(e2b, box):
    box.files.write("folder/file", "kept")
    calls = (
        lambda: box.files.read("folder"),
        lambda: box.files.write("folder", "text"),
        lambda: box.files.list("folder/file"),
        lambda: box.files.make_dir("folder/file"),
    )
    for call in calls:
        with pytest.raises(e2b.InvalidArgumentException):
            call()
    assert box.files.read("folder/file") == "kept"


def test_a_full_disk_is_told(e2b, node):
    node.native().create_volume("tiny", size_mb=16)
    box = e2b.Sandbox.create(volume_mounts={"/data": "tiny"})
    with pytest.raises(e2b.NotEnoughSpaceException):
        box.files.write("/data/large", BINARY * 7)
