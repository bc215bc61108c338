"""Making folders, and moving and removing entries."""

from harness.archives import contents, plant, pulled
from harness.emptied_box import *  # noqa: F403
from harness.probes import stat_line


def move(box, source, destination, **options):
    return box.post("files/move", **{"from": source, "to": destination}, **options)


def test_mkdir_makes_parents_and_may_be_repeated(box):
    for _ in range(2):
        info = box.post("files/mkdir", path="a/b/c", mode="700").ok()
        assert (info["path"], info["type"], info["mode"]) == ("/work/a/b/c", "directory", "0700")
    assert box.output(stat_line("%m", "a a/b a/b/c")) == "755\n755\n700\n"


def test_mkdir_names_what_is_in_its_way(box):
    box.output("touch file; ln -s nowhere dangling")
    for path in ("file", "dangling"):
        assert path in box.post("files/mkdir", path=path).refused(409, "conflict")
    assert "file" in box.post("files/mkdir", path="file/a").refused(400, "invalid_argument")


def test_a_move_renames_and_makes_parents(box):
    plant(box, {"file": b"1", "folder/inner": b"2"})
    assert move(box, "file", "new/name").ok()["path"] == "/work/new/name"
    assert move(box, "folder/", "new/place/").ok()["type"] == "directory"
    assert contents(box) == {"new/name": b"1", "new/place/inner": b"2"}


def test_a_move_replaces_only_on_request(box):
    plant(box, {"a": b"1", "b": b"2"})
    assert "overwrite" in move(box, "a", "b").refused(409, "conflict")
    assert contents(box) == {"a": b"1", "b": b"2"}

    move(box, "a", "b", overwrite=True).ok()
    move(box, "b", "b", overwrite=True).ok()
    assert contents(box) == {"b": b"1"}


def test_a_move_takes_a_link_and_not_what_it_leads_to(box):
    box.output("mkdir folder; ln -s folder link")
    assert move(box, "link/", "other").ok()["link_target"] == "folder"
    assert box.output("ls") == "folder\nother\n"


def test_a_move_to_another_file_system_keeps_modes_links_and_times(box):
    box.output(
        "mkdir -p tree/inner; cd tree; echo text >inner/file; chmod 750 inner/file inner;"
        "ln -s inner link; mkfifo fifo; touch -d @1000 inner/file"
    )
    before = pulled(box, "tree")
    move(box, "tree", "/dev/shm/tree").ok()

    assert pulled(box, "/dev/shm/tree") == before
    assert box.output("ls -A") == ""
    assert box.output(stat_line("%Ts", "/dev/shm/tree/inner/file")) == "1000\n"


def test_a_folder_of_the_image_can_be_moved_and_removed(box):
    before = pulled(box, "/etc/skel")
    move(box, "/etc/skel", "/etc/moved").ok()
    assert pulled(box, "/etc/moved") == before != {}

    box.delete("files", path="/etc/apt", recursive=True).ok(204)
    assert not {"skel", "apt"} & set(box.output("cd /etc; ls").split())


def test_an_impossible_move_changes_nothing(box):
    plant(box, {"file": b"1", "a/inner": b"2", "b/inner": b"3"})
    before = pulled(box, ".")
    for source, destination, status, code, words in [
        ("missing", "new/place", 404, "not_found", "/work/missing"),
        ("a", "a/new/place", 400, "invalid_argument", "inside"),
        ("a", "b", 409, "conflict", "/work/b"),
        ("file", "a", 400, "invalid_argument", "/work/a"),
        ("a", "file/below", 400, "invalid_argument", "/work/file"),
        ("/", "root", 400, "invalid_argument", "root"),
        ("file", "", 400, "invalid_argument", '"to"'),
    ]:
        assert words in move(box, source, destination, overwrite=True).refused(status, code)
    assert pulled(box, ".") == before


def test_a_file_is_not_taken_for_a_folder(box):
    plant(box, {"file": b"1"})
    assert "/work/new" in move(box, "file", "new/").refused(400, "invalid_argument")
    assert "/work/file" in box.delete("files", path="file/").refused(400, "invalid_argument")
    assert contents(box) == {"file": b"1"}


def test_a_dot_does_not_name_the_folder_to_remove(box):
    plant(box, {"file": b"1"})
    box.delete("files", path=".", recursive=True).refused(400, "invalid_argument")
    assert contents(box) == {"file": b"1"}


def test_remove_takes_a_file_an_empty_folder_or_a_link(box):
    box.output("touch file; mkdir empty; ln -s nowhere dangling")
    for path in ("file", "empty", "dangling"):
        box.delete("files", path=path).ok(204)
        assert f"/work/{path}" in box.delete("files", path=path).refused(404, "not_found")


def test_a_full_folder_is_removed_only_on_request(box):
    plant(box, {"tree/a/b/c": b"", "tree/--x": b"", "tree/bad\udcff\n/file": b""})
    assert "recursive" in box.delete("files", path="tree").refused(409, "conflict")
    box.delete("files", path="tree", recursive=True).ok(204)
    assert box.output("ls -A") == ""


def test_remove_never_follows_a_link(box):
    box.output("mkdir kept tree; touch kept/canary; ln -s ../kept tree/link; ln -s kept link")
    for path in ("tree", "link/"):
        box.delete("files", path=path, recursive=True).ok(204)
    assert list(pulled(box, ".")) == ["kept", "kept/canary"]


def test_the_root_cannot_be_removed_by_any_name(box):
    for path in ("/", "//", "/.", "..", "/work/../"):
        reply = box.delete("files", path=path, recursive=True)
        assert "root" in reply.refused(400, "invalid_argument")
