"""Git, with a remote in the same sandbox."""

import pytest
from harness.repositories import Repository
from sdk.results import column, holds

HERE = {"path": "my repo"}


@pytest.fixture
def repo(box):
    """It has one commit, on main."""
    started = Repository.start(box, HERE["path"])
    started.commit("echo one >a; echo one >b")
    return started


def test_changes_are_compared_staged_and_committed(sdk, both, box, repo):
    repo.shell("echo two >>a; echo two >>b; echo new >'c é'")
    assert column(both.call("gitDiff", box, **HERE, files=["b"])["files"], "path") == ["b"]

    status = sdk.call("gitAdd", box, **HERE, files=["c é"])
    assert status == both.call("gitStatus", box, **HERE)
    assert {"path": "c é", "staged": "added", "unstaged": "unchanged"} in status["files"]
    assert "+new" in both.call("gitDiff", box, **HERE, staged=True)["patch"]

    author = {"author_name": "Some One", "author_email": "one@example.test"}
    status = sdk.call("gitCommit", box, **HERE, **author, message="Add é", all=True)
    assert status["clean"] and status == both.call("gitStatus", box, **HERE)
    assert repo.shell("git log -1 --format='%an %ae %s'") == "Some One one@example.test Add é\n"

    between = {"from": "HEAD~", "to": "HEAD"}
    assert column(both.call("gitDiff", box, **HERE, **between)["files"], "additions") == [1, 1, 1]


def test_branches_are_made_checked_out_and_deleted(sdk, both, box, repo):
    made = sdk.call("gitCreateBranch", box, **HERE, name="fix/a+b", **{"from": "main"})
    assert made == both.call("gitListBranches", box, **HERE)
    assert column(made["branches"], "name") == ["fix/a+b", "main"]

    assert sdk.call("gitCheckout", box, **HERE, ref="other", create=True)["branch"] == "other"
    sdk.call("gitCommit", box, **HERE, message="Nothing", allow_empty=True)
    assert both.call("gitCheckout", box, **HERE, ref="main")["branch"] == "main"

    assert both.fail("gitDeleteBranch", box, **HERE, name="other")["code"] == "conflict"
    assert sdk.call("gitDeleteBranch", box, **HERE, name="other", force=True) == made


def test_a_clone_pulls_and_pushes(sdk, both, box, repo):
    there = {"path": "clone"}
    cloned = sdk.call("gitClone", box, **there, url="file:///work/my repo", branch="main", depth=1)
    assert holds(cloned, root="/work/clone", upstream="origin/main", clean=True)
    assert cloned == both.call("gitStatus", box, **there)

    newest = repo.commit("echo two >a")
    pulled = sdk.call("gitPull", box, **there, remote="origin", branch="main", strategy="rebase")
    assert pulled["commit"] == newest

    box.output("git -C clone branch topic")
    topic = {"remote": "origin", "branch": "topic"}
    assert sdk.call("gitPush", box, **there, **topic)["result"] == "created"
    assert both.call("gitPush", box, **there, **topic)["result"] == "unchanged"
