"""Operations on files with the rights of another user than the sandbox's root."""

from contextlib import closing

import pytest
from harness.archives import contents, file, folder, pack, symlink
from harness.emptied_box import *  # noqa: F403
from harness.probes import stat_line

USER = "1500:1600"


@pytest.fixture
def has_users(abilities):
    if not abilities["users"]:
        pytest.skip("this target has one uid")


def test_another_user_is_given_or_refused(box, abilities):
    reply = box.put("file", b"", user="nobody")
    if abilities["users"]:
        assert box.output(stat_line("%u", "file")) == "nobody\n"
    else:
        assert "subuids" in reply.refused(422, "unsupported")


def test_an_unknown_user_is_refused_by_name(box):
    assert "stranger" in box.put("file", b"", user="stranger").refused(400, "invalid_argument")


@pytest.mark.usefixtures("has_users")
def test_the_user_owns_what_is_made(box):
    box.put("put/file", b"", user=USER).ok()
    box.post("files/mkdir", path="made/folder", user=USER).ok()
    box.push("pushed", pack(folder("a", 0o555), file("a/b"), symlink("c", "a")), user=USER).ok()
    box.output(["git", "init", "--bare", "origin"], user=USER)
    box.post("git/clone", url="origin", path="clone", user=USER).ok()
    assert set(box.output("find . -mindepth 1 -printf '%U:%G\n'").split()) == {USER}


@pytest.mark.usefixtures("has_users")
def test_the_user_has_none_of_roots_rights(box):
    box.output("mkdir -m 700 shut; mkdir open; echo text | tee shut/file >open/file")
    before = contents(box)
    for reply in [
        box.get("shut/file", user=USER),
        box.query("files/stat", path="shut/file", user=USER),
        box.query("files/list", path="shut", user=USER),
        box.pull("shut", user=USER),
        box.post("search", path="shut", pattern="text", user=USER),
        box.put("open/file", b"", user=USER),
        box.put("open/new", b"", user=USER),
        box.push("open", pack(file("new")), user=USER),
        box.post("files/mkdir", path="open/new", user=USER),
        box.post("files/move", **{"from": "open/file", "to": "taken"}, user=USER),
        box.delete("files", path="open", recursive=True, user=USER),
    ]:
        assert "/work/" in reply.refused(403, "permission_denied")

    assert contents(box) == before
    assert box.get("shut/file").body == b"text\n"


@pytest.mark.usefixtures("has_users")
def test_the_user_cannot_watch_what_they_cannot_read(box):
    box.output("mkdir -m 700 shut")

    # A watch that was granted would never end, so the status comes before the body.
    with closing(box.api.connect()) as connection:
        route = box.route("watch", path="shut", user=USER)
        connection.request("GET", route, headers=box.api.headers())
        response = connection.getresponse()
        assert response.status == 403
        assert b"/work/shut" in response.read()


@pytest.mark.usefixtures("has_users")
def test_replace_says_which_files_the_user_could_not_change(box):
    box.output("echo old | tee secret >roots; chmod 600 secret")
    box.put("own", b"old\n", user=USER).ok()

    result = box.post("replace", pattern="old", replacement="new", user=USER).ok()
    assert [skipped["path"] for skipped in result["skipped"]] == ["/work/roots", "/work/secret"]
    assert all("denied" in skipped["reason"] for skipped in result["skipped"])
    assert contents(box) == {"own": b"new\n", "roots": b"old\n", "secret": b"old\n"}


@pytest.mark.usefixtures("has_users")
def test_a_user_without_an_account_can_commit(box):
    box.output("git init repo", user=USER)
    status = box.post("git/commit", path="repo", message="Start", allow_empty=True, user=USER).ok()
    assert "commit" in status


@pytest.mark.usefixtures("has_users")
def test_replace_by_root_keeps_the_owner(box):
    box.put("file", b"old", user=USER).ok()
    box.post("replace", pattern="old", replacement="new").ok()
    assert box.output(stat_line("%U:%G", "file") + "; cat file") == f"{USER}\nnew"
