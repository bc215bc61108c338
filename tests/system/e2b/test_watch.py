"""Polled watchers. The scenarios of the async and JavaScript SDKs have the streamed ones."""

import itertools

import pytest
from harness.waiting import eventually


def changes_until(watcher, last):
    """As pairs of a kind and a name."""
    seen = []

    def has_come():
        seen.extend((event.type.value, event.name) for event in watcher.get_new_events())
        return last in seen

    eventually(has_come)
    return seen


@pytest.fixture
def files(box):
    box.files.make_dir("watched/inner")
    return box.files


def test_each_change_comes_once(box, files):
    watcher = files.watch_dir("watched")
    assert watcher.get_new_events() == []

    def changes():
        """All up to now, as one that comes after them shows."""
        marker = next(markers)
        files.make_dir(f"watched/{marker}")
        return changes_until(watcher, ("create", marker))[:-1]

    markers = map(str, itertools.count())
    files.write("watched/a", "1")
    assert changes() == [("create", "a"), ("write", "a")]
    box.commands.run("echo 2 >>watched/a")
    assert set(changes()) == {("write", "a")}
    box.commands.run("chmod 600 watched/a")
    assert changes() == [("write", "a")]
    files.rename("watched/a", "watched/b")
    assert changes() == [("rename", "a"), ("create", "b")]
    files.remove("watched/b")
    assert changes() == [("remove", "b")]


@pytest.mark.parametrize("recursive", [False, True])
def test_only_a_recursive_watch_sees_below(files, recursive):
    watcher = files.watch_dir("watched", recursive=recursive)
    files.write("watched/inner/deep", "1")
    files.make_dir("watched/last")
    assert (("write", "inner/deep") in changes_until(watcher, ("create", "last"))) is recursive


def test_an_event_can_have_its_entry(files):
    watcher = files.watch_dir("watched", include_entry=True)
    files.write("watched/a", "12345")
    entry = eventually(watcher.get_new_events)[-1].entry
    assert (entry.path, entry.size, entry.owner) == ("/home/user/watched/a", 5, "user")


def test_only_a_folder_can_be_watched(e2b, files):
    with pytest.raises(e2b.FileNotFoundException):
        files.watch_dir("missing")
    with pytest.raises(e2b.InvalidArgumentException):
        files.watch_dir("/etc/passwd")


def test_a_stopped_watcher_is_gone_and_another_goes_on(e2b, files):
    first, second = files.watch_dir("watched"), files.watch_dir("watched")
    first.stop()
    with pytest.raises(e2b.NotFoundException):
        first.stop()

    files.make_dir("watched/new")
    assert changes_until(second, ("create", "new")) == [("create", "new")]


def test_a_sandbox_has_at_most_32_watchers(e2b, files):
    watchers = [files.watch_dir("watched") for _ in range(32)]
    with pytest.raises(e2b.RateLimitException, match="32"):
        files.watch_dir("watched")

    watchers[0].stop()
    assert files.watch_dir("watched").get_new_events() == []
