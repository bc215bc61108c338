"""Clone, pull and push, against a bare repository in the same sandbox."""

import pytest
from harness.emptied_box import *  # noqa: F403
from harness.repositories import Repository, changes


@pytest.fixture
def theirs(box):
    """Somebody else's clone of origin.git, which has one commit."""
    box.output("git init -q --template= --bare -b main origin.git; git clone -q origin.git theirs")
    repository = Repository(box, "theirs")
    publish(repository, "echo base >file")
    return repository


@pytest.fixture
def ours(box, theirs):
    box.post("git/clone", url="origin.git", path="ours").ok()
    return Repository(box, "ours")


def publish(repository, line):
    commit = repository.commit(line)
    repository.shell("git push -q origin HEAD")
    return commit


def test_a_clone_is_named_after_its_url_and_tracks_it(box, theirs):
    commit = theirs.shell("git rev-parse HEAD").strip()
    assert box.post("git/clone", url="file:///work/origin.git/").ok() == {
        "root": "/work/origin",
        "branch": "main",
        "commit": commit,
        "upstream": "origin/main",
        "ahead": 0,
        "behind": 0,
        "clean": True,
        "files": [],
        "truncated": False,
    }
    local = {"name": "main", "upstream": "origin/main", "current": True, "remote": False}
    remote = {"name": "origin/main", "current": False, "remote": True}
    branches = box.query("git/branches", path="origin").ok()["branches"]
    assert branches == [branch | {"commit": commit} for branch in (local, remote)]


def test_a_clone_can_be_shallow_and_of_a_branch(box, theirs):
    commit = publish(theirs, "git checkout -qb topic; touch more")
    url = "file:///work/origin.git"
    status = box.post("git/clone", url=url, path="a/b", branch="topic", depth=1).ok()
    assert (status["root"], status["branch"]) == ("/work/a/b", "topic")
    assert box.output("git -C a/b rev-list HEAD") == f"{commit}\n"


def test_what_a_remote_lacks_is_not_found(box, ours):
    for reply in [
        box.post("git/clone", url="missing.git"),
        box.post("git/clone", url="origin.git", branch="missing"),
        ours.post("pull", remote="missing"),
        ours.post("pull", branch="missing"),
        ours.post("push", remote="missing"),
        ours.post("push", branch="missing"),
    ]:
        assert "missing" in reply.refused(404, "not_found")
    assert "ours" in ours.post("clone", url="origin.git").refused(409, "conflict")
    assert box.output("ls") == "origin.git\nours\ntheirs\n"


def test_a_push_says_what_became_of_the_branch(ours):
    ours.commit("touch a")
    for result in ("updated", "unchanged"):
        assert ours.post("push").ok() == {"ref": "refs/heads/main", "result": result}

    ours.shell("git reset -q --hard HEAD~")
    assert "rejected" in ours.post("push").refused(409, "conflict")
    assert ours.post("push", force=True).ok()["result"] == "forced"

    ours.post("checkout", ref="topic", create=True).ok()
    assert ours.post("push").ok() == {"ref": "refs/heads/topic", "result": "created"}
    assert ours.query("status").ok()["upstream"] == "origin/topic"


def test_a_forced_push_spares_commits_that_were_never_fetched(box, ours, theirs):
    commit = publish(theirs, "touch a")
    ours.commit("touch b")
    assert "rejected" in ours.post("push", force=True).refused(409, "conflict")
    assert box.output("git -C origin.git rev-parse main") == f"{commit}\n"


def test_a_pull_only_fast_forwards_unless_told_otherwise(ours, theirs):
    commit = publish(theirs, "touch a")
    assert ours.post("pull").ok()["commit"] == commit

    publish(theirs, "touch b")
    commit = ours.commit("touch c")
    assert "fast-forward" in ours.post("pull").refused(409, "conflict")
    status = ours.query("status").ok()
    assert (status["commit"], status["ahead"], status["behind"]) == (commit, 1, 1)

    for strategy, ahead in [("rebase", 1), ("merge", 2)]:
        ours.shell(f"git reset -q --hard {commit}")
        status = ours.post("pull", strategy=strategy, remote="origin", branch="main").ok()
        assert (status["ahead"], status["behind"], status["clean"]) == (ahead, 0, True)


def test_a_conflict_is_reported_and_can_be_resolved(box, ours, theirs):
    publish(theirs, "echo theirs >file")
    ours.commit("echo ours >file")
    assert "conflict in file" in ours.post("pull", strategy="merge").refused(409, "conflict")
    assert changes(ours.query("status").ok()) == {"file": ("conflicted", "conflicted")}
    assert [file["path"] for file in ours.query("diff").ok()["files"]] == ["file"]
    ours.post("commit", message="Too soon").refused(409, "conflict")

    box.put("ours/file", b"both\n").ok()
    ours.post("add", files=["file"]).ok()
    assert ours.post("commit", message="Merge").ok()["behind"] == 0
    assert ours.post("push").ok()["result"] == "updated"


def test_no_text_of_a_callers_becomes_an_option(box, ours):
    for text in ("--upload-pack=touch /work/ran", "--output=/work/ran", "-f"):
        for reply in [
            box.post("git/clone", url=text, path="new"),
            box.post("git/clone", url="origin.git", path="new", branch=text),
            ours.post("pull", remote=text),
            ours.post("pull", branch=text),
            ours.post("push", remote=text),
            ours.post("push", branch=text),
            ours.post("checkout", ref=text),
            ours.post("checkout", ref=text, create=True),
            ours.post("branches", name=text),
            ours.post("branches", **{"name": "topic", "from": text}),
            ours.delete_branch(text),
            ours.query("diff", **{"from": text}),
            ours.query("diff", **{"from": "HEAD", "to": text}),
        ]:
            assert text in reply.refused(400, "invalid_argument")

    assert box.post("git/clone", url="origin.git", path="--bare").ok()["root"] == "/work/--bare"
    assert box.output("ls") == "--bare\norigin.git\nours\ntheirs\n"


def test_a_branch_is_never_a_refspec(ours):
    for branch in ("+main", ":main", "main:other", "*"):
        for operation in ("push", "pull"):
            assert branch in ours.post(operation, branch=branch).refused(400, "invalid_argument")


def test_no_url_becomes_a_command(box, ours):
    ours.shell("git config protocol.ext.allow always")
    url = "ext::touch /work/ran"
    for reply in [
        box.post("git/clone", url=url, path="new"),
        ours.post("pull", remote=url),
        ours.post("push", remote=url),
    ]:
        assert "not allowed" in reply.refused(400, "invalid_argument")

    box.post("git/clone", url="$(touch /work/ran)';touch ran;'", path="new").refused(
        404, "not_found"
    )
    assert box.output("ls") == "origin.git\nours\ntheirs\n"
