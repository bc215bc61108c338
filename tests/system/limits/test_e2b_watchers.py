"""Limits of the watches whose changes wait in the node."""

from contextlib import ExitStack

import pytest
from harness.thoroughness import only_if_thorough
from harness.users import IS_ROOT
from harness.waiting import eventually
from limits.e2b_caller import Caller
from limits.support import MIB


def try_watch(caller):
    return caller.post("/filesystem.Filesystem/CreateWatcher", {"path": "/work"})


def poll(caller, watcher):
    return caller.post("/filesystem.Filesystem/GetWatcherEvents", watcher)


def stop(caller, watcher):
    caller.post("/filesystem.Filesystem/RemoveWatcher", watcher).ok()


def make_folders(caller, first, count, witness):
    """Returns once the node has told `witness` of them all."""
    seen = []

    def has_seen_all():
        seen.extend(poll(caller, witness).ok().get("events", []))
        return len(seen) == count

    caller.box.output(f"seq -f /work/%0250g {first} {first + count - 1} | xargs mkdir")
    eventually(has_seen_all)


def test_waiting_changes(node):
    """Each takes its name of 250 bytes, and less than 450 more."""
    caller = Caller(node)
    with caller.box:
        within, beyond, witness = (try_watch(caller).ok() for _ in range(3))
        for first in (0, 1450, 2900):
            make_folders(caller, first, 1450, witness)
            assert poll(caller, within).ok()["events"]

        assert 1450 < len(poll(caller, beyond).ok()["events"]) < MIB // 250
        assert "missed" in poll(caller, beyond).ok(503)["message"]
        stop(caller, beyond)


@only_if_thorough
def test_watchers_of_a_node(node):
    if not IS_ROOT:
        pytest.skip("an ordinary user's sandboxes share that user's few inotify instances")

    with ExitStack() as stack:
        *full, another = (Caller(node) for _ in range(33))
        for one in (*full, another):
            stack.enter_context(one.box)

        watchers = [try_watch(one).ok() for one in full for _ in range(32)]
        assert "a node 1024" in try_watch(another).ok(503)["message"]
        stop(full[0], watchers[0])
        try_watch(another).ok()
