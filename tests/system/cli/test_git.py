"""`cloche git`."""

from dataclasses import replace

import pytest


@pytest.fixture
def git(client, box):
    """/work is a clone of /srv/origin, with one commit that is not pushed."""
    git = replace(client, prefix=("git",))
    box.output("git init --bare --initial-branch=main /srv/origin")
    git.output("clone", box.id, "/srv/origin", ".")
    box.output("git symbolic-ref HEAD refs/heads/main; echo one >a; echo one >b")
    git.output("add", box.id)
    git.output("commit", box.id, "-m", "Start")
    return git


def test_status_diff_add_and_commit(git, box):
    box.output("echo two >a; echo two >b; touch new")
    git.output("add", box.id, "a")

    summary, *table = git.output("status", box.id).splitlines()
    assert summary.startswith("/work: on main at ")
    assert [row.split()[-1] for row in table] == ["PATH", "a", "b", "new"]
    assert git.output("diff", box.id, "--staged") == box.output("git diff --staged")
    assert git.output("diff", box.id, "b") == box.output("git diff b")

    author = ["--author-name", "Test", "--author-email", "test@example.com"]
    status = git.json("commit", box.id, "--all", "--message=--amend", *author)
    assert [file["path"] for file in status["files"]] == ["new"]
    assert box.output("git log -1 --format='%H %ae %s'").split() == [
        status["commit"],
        "test@example.com",
        "--amend",
    ]


def test_a_patch_that_is_not_utf8_is_never_silently_changed(git, box):
    box.put("a", b"caf\xe9\r\n").ok()
    patch = git.run("diff", box.id)
    assert b"+caf\xe9\r\n" in patch.stdout or b"UTF-8" in patch.stderr


def test_branches_are_made_listed_and_deleted(git, box):
    git.output("branch", box.id, "spare")
    assert git.json("checkout", box.id, "-b", "topic")["branch"] == "topic"
    git.output("commit", box.id, "--allow-empty", "-m", "Diverge")
    assert "on main" in git.output("checkout", box.id, "main")

    rows = git.output("branch", box.id).splitlines()[1:]
    assert [row[:8].split() for row in rows] == [["*", "main"], ["spare"], ["topic"]]

    git.output("branch", box.id, "-d", "spare")
    assert "not fully merged" in git.complaint(1, "branch", box.id, "-d", "topic")
    left = git.json("branch", box.id, "-D", "topic")["branches"]
    assert [branch["name"] for branch in left] == ["main"]


def test_what_one_clone_pushes_another_pulls(git, box):
    assert "main" in git.output("push", box.id)
    git.output("clone", box.id, "/srv/origin", "/tmp/other", "--branch", "main")
    commit = git.json("commit", box.id, "--allow-empty", "-m", "More")["commit"]
    git.output("push", box.id, "origin", "main")

    assert git.json("pull", box.id, "-C", "/tmp/other", "--strategy=rebase")["commit"] == commit


def test_bad_input_is_refused_with_the_cause(git, box):
    assert "not a git repository" in git.complaint(1, "status", box.id, "-C", "/etc")
    assert "message" in git.complaint(1, "commit", box.id)
    assert "nothing" in git.complaint(1, "commit", box.id, "-m", "Empty")
    assert "absent" in git.complaint(1, "checkout", box.id, "absent")
    assert "one branch" in git.complaint(1, "branch", box.id, "-d")
    assert 'did you mean "rebase"' in git.complaint(1, "pull", box.id, "--strategy", "rebse")
