"""Git within one repository."""

import pytest
from harness.archives import file, pack
from harness.emptied_box import *  # noqa: F403
from harness.repositories import Repository, changes


@pytest.fixture
def repo(box):
    return Repository.start(box)


def counts(diff):
    return {file["path"]: (file["additions"], file["deletions"]) for file in diff["files"]}


def test_a_first_commit_needs_no_set_up(repo):
    repo.shell("mkdir src; echo text >src/file")
    status = repo.query("status").ok()
    assert (status["root"], status["branch"], status["clean"]) == ("/work/repo", "main", False)
    assert "commit" not in status
    assert changes(status) == {"src/file": ("unchanged", "untracked")}

    assert changes(repo.post("add").ok()) == {"src/file": ("added", "unchanged")}
    status = repo.post("commit", message="Start").ok()
    assert (status["clean"], status["commit"]) == (True, repo.shell("git rev-parse HEAD").strip())


def test_status_tells_each_kind_of_change_from_any_folder(box, repo):
    repo.commit("mkdir inner; for name in both gone moved retyped; do echo $name >$name; done")
    repo.shell("echo 1 >>both; git add both; echo 2 >>both; rm gone; git mv moved inner/here")
    repo.shell("ln -sf both retyped")

    status = box.query("git/status", path="repo/inner").ok()
    assert status["root"] == "/work/repo"
    assert changes(status) == {
        "both": ("modified", "modified"),
        "gone": ("unchanged", "deleted"),
        "inner/here": ("renamed", "unchanged"),
        "retyped": ("unchanged", "type_changed"),
    }
    assert [file["old_path"] for file in status["files"] if "old_path" in file] == ["moved"]


def test_odd_file_names_are_taken_and_reported_literally(box, repo):
    names = ["--all", "two words", "line\nbreak", "tab\there", 'é"€', "*", ":(top)x", "a -> b"]
    box.push("repo", pack(*(file(name, b"text\n") for name in [*names, "unasked"]))).ok()

    added = dict.fromkeys(names, ("added", "unchanged"))
    untracked = {"unasked": ("unchanged", "untracked")}
    assert changes(repo.post("add", files=names).ok()) == added | untracked
    assert counts(repo.query("diff", staged=True).ok()) == dict.fromkeys(names, (1, 0))
    assert counts(repo.query("diff", staged=True, files="*").ok()) == {"*": (1, 0)}


def test_diff_compares_the_tree_the_index_or_revisions(repo):
    first = repo.commit("echo one >a; echo one >b")
    repo.commit("echo two >>a")
    repo.shell("echo staged >b; git add b; printf 'x\ny\n' >a")

    diff = repo.query("diff").ok()
    assert (counts(diff), diff["truncated"]) == ({"a": (2, 2)}, False)
    assert diff["patch"] == repo.shell("git diff")
    assert counts(repo.query("diff", staged=True).ok()) == {"b": (1, 1)}
    assert counts(repo.query("diff", **{"from": first}).ok()) == {"a": (2, 1), "b": (1, 1)}
    assert counts(repo.query("diff", **{"from": "HEAD~", "to": "main"}).ok()) == {"a": (1, 0)}


def test_diff_marks_renames_and_binaries(repo):
    repo.commit("seq 20 >old")
    repo.shell("mv old new; printf '\\0' >blob; git add -A")
    assert repo.query("diff", staged=True).ok()["files"] == [
        {"path": "blob", "additions": 0, "deletions": 0, "binary": True},
        {"path": "new", "old_path": "old", "additions": 0, "deletions": 0, "binary": False},
    ]


def test_a_huge_patch_is_cut_and_still_counted(repo):
    repo.shell("touch file; git add file; printf '%01000d\n' {1..3000} >file")
    diff = repo.query("diff").ok()
    assert (counts(diff), diff["truncated"]) == ({"file": (3000, 0)}, True)
    assert len(diff["patch"]) < 3_000_000


def test_a_commit_has_the_message_and_author_given(repo):
    repo.commit("echo one >file")
    repo.shell("echo two >file; touch untracked")
    message = "--amend é $(id)\n\n# A heading\nMore."
    author = {"author_name": "Test Author", "author_email": "author@example.com"}

    status = repo.post("commit", message=message, all=True, **author).ok()
    assert list(changes(status)) == ["untracked"]
    log = repo.shell("git log -1 --format='%an <%ae>%n%B'; git rev-list --count HEAD")
    assert log == f"Test Author <author@example.com>\n{message}\n\n2\n"


def test_an_empty_commit_is_made_only_on_request(repo):
    first = repo.commit("touch file")
    assert "nothing to commit" in repo.post("commit", message="Empty").refused(409, "conflict")
    assert repo.post("commit", message="Empty", allow_empty=True).ok()["commit"] != first


def test_branches_are_made_listed_and_deleted(repo):
    first, second = repo.commit("touch a"), repo.commit("touch b")
    main = {"name": "main", "commit": second, "current": True, "remote": False}
    topic = {"name": "topic/é", "commit": first, "current": False, "remote": False}

    made = repo.post("branches", **{"name": "topic/é", "from": first}).ok()
    assert made == repo.query("branches").ok() == {"branches": [main, topic]}
    assert "topic/é" in repo.post("branches", name="topic/é").refused(409, "conflict")
    assert "main" in repo.delete_branch("main").refused(409, "conflict")
    assert repo.delete_branch("topic/é").ok() == {"branches": [main]}


def test_an_unmerged_branch_is_deleted_only_by_force(repo):
    repo.commit("touch a")
    assert repo.post("checkout", ref="topic", create=True).ok()["branch"] == "topic"
    repo.commit("touch b")
    repo.post("checkout", ref="main").ok()

    assert "not fully merged" in repo.delete_branch("topic").refused(409, "conflict")
    assert len(repo.delete_branch("topic", force=True).ok()["branches"]) == 1


def test_a_checkout_can_detach_and_never_loses_work(repo):
    first, _ = repo.commit("echo one >file"), repo.commit("echo two >file")
    status = repo.post("checkout", ref=first).ok()
    assert (status["commit"], status.get("branch")) == (first, None)

    repo.shell("echo unsaved >file")
    assert "file" in repo.post("checkout", ref="main").refused(409, "conflict")
    for path in ("file", "."):
        assert path in repo.post("checkout", ref=path).refused(404, "not_found")
    assert repo.shell("cat file") == "unsaved\n"


def test_what_is_missing_is_not_found_by_name(box, repo):
    repo.commit("touch file")
    for reply in [
        box.query("git/status", path="missing"),
        repo.post("add", files=["missing"]),
        repo.post("checkout", ref="missing"),
        repo.post("branches", **{"name": "topic", "from": "missing"}),
        repo.delete_branch("missing"),
        repo.query("diff", **{"from": "missing"}),
    ]:
        assert "missing" in reply.refused(404, "not_found")

    for route in ("git/status", "git/diff", "git/branches"):
        assert "not a git repository" in box.query(route).refused(404, "not_found")


def test_a_bad_request_is_refused_with_the_cause(repo):
    repo.commit("touch file")
    for reply, words in [
        (repo.post("commit", message=" \n"), "message"),
        (repo.post("branches", name="two words"), "two words"),
        (repo.post("branches", name="a..b"), "a..b"),
        (repo.post("add", files=["/etc/hosts"]), "outside"),
        (repo.query("diff", to="HEAD"), "from"),
    ]:
        assert words in reply.refused(400, "invalid_argument")


def test_an_image_without_git_says_so(node):
    with node.api.create() as bare:
        bare.delete("files", path="/usr/bin/git").ok(204)
        assert "no git" in bare.query("git/status").refused(422, "unsupported")
