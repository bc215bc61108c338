"""Snapshots and volumes outlive their node, and the next one sweeps what belongs to nobody."""

import json
import shutil
import signal
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from harness.egress import allowing
from harness.snapshots import let_pass, seconds_left, stored_folders, using
from harness.waiting import eventually
from node.test_startup import VERSION_1, write_database
from snapshots.support import HOST, inventory, own_node, reaches, restart, stopped

FIELDS_OF_1 = {
    *("id", "state", "shape", "isolation", "unenforced", "env", "labels"),
    *("created_ms", "admission", "expires_ms", "machine"),
}


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGKILL], ids=lambda how: how.name)
def test_all_that_was_acknowledged_is_there_and_works(site, home, origin, how):
    with own_node(site, home) as node:
        api = node.api
        vm = api.create(backend="microvm", egress=allowing(HOST), ttl_seconds=500)
        vm.output("echo memory >/dev/shm/note")
        (child,) = vm.fork()
        checkpoint = vm.checkpoint(name="saved", ttl_seconds=500)

        api.create_volume("data")
        writer = api.create(volumes=[using("data")])
        writer.output("echo disk >note; echo volume >/data/note")
        writer.promote("app")
        vm.hibernate()
        before = inventory(node.api)

        restart(node, how)
        assert inventory(node.api) == before
        for box in (vm, child.fork()[0], api.create(checkpoint="saved")):
            assert box.output("cat /dev/shm/note") == "memory\n"
        assert reaches(vm, origin)
        assert 400 < seconds_left(vm.current()) < 500
        assert vm.checkpoint()["parent_id"] == checkpoint["id"]

        assert writer.id in api.try_create(volumes=[using("data")]).refused(409, "conflict")
        writer.remove()
        heir = api.create(template="app", volumes=[using("data")])
        assert heir.output("cat note /data/note") == "disk\nvolume\n"


def test_expiry_and_idle_policies_go_on_under_the_next_node(site, home):
    with own_node(site, home) as node:
        checkpoint = node.api.create().checkpoint(ttl_seconds=1)
        policy = {"hibernate_after_seconds": 0.7, "archive_after_seconds": 0.1}
        vm = node.api.create(backend="microvm", **policy)
        with stopped(node):
            let_pass(seconds_left(checkpoint))

        eventually(lambda: not node.api.all("checkpoints"))
        eventually(lambda: vm.state() == "archived")


def imitate(folder):
    """Makes one beside it, with another id and empty files."""
    other = folder.with_name(folder.name[::-1])
    return shutil.copytree(folder, other, copy_function=lambda _, path: Path(path).touch())


def test_orphans_are_swept_but_not_what_another_node_has_in_the_store(site, home):
    with own_node(site, home) as node:
        node.api.create_volume("data")
        node.api.create(volumes=[using("data")]).checkpoint()
        owned = stored_folders(node)
        snapshot, stored, volume = owned

        with stopped(node, signal.SIGKILL):
            anothers = imitate(stored)
            imitate(snapshot)
            imitate(volume)
        eventually(lambda: set(stored_folders(node)) == {*owned, anothers})
        shutil.rmtree(anothers)


def user_version(node):
    with closing(sqlite3.connect(f"file:{node.data_dir}/state.db?mode=ro", uri=True)) as database:
        return database.execute("PRAGMA user_version").fetchone()[0]


def test_a_database_of_version_1_comes_to_hold_checkpoints_and_volumes(site, home):
    write_database(home, VERSION_1)
    with own_node(site, home) as node:
        node.api.create_volume("data")
        node.api.create().checkpoint()
        before = inventory(node.api)

        restart(node)
        assert (user_version(node), inventory(node.api)) == (2, before)
        node.api.get("sandboxes", "older").refused(410, "sandbox_expired")


def test_a_sandbox_that_version_1_recorded_can_be_forked(site, home):
    with own_node(site, home) as node:
        box = node.api.create(env={"KEPT": "yes"})
        box.output("echo text >note")

        with stopped(node), closing(sqlite3.connect(node.data_dir / "state.db")) as database:
            ((text,),) = database.execute("SELECT record FROM sandboxes")
            old = {key: value for key, value in json.loads(text).items() if key in FIELDS_OF_1}
            database.execute("UPDATE sandboxes SET record = ?", [json.dumps(old)])
            database.executescript("DROP TABLE documents; PRAGMA user_version = 1")
        assert box.fork()[0].output("echo $KEPT $(<note)") == "yes text\n"
