"""A snapshot that is damaged, foreign or too new is refused, with the reason."""

import json
import os
import shutil
import subprocess
from contextlib import contextmanager

import pytest
from harness.snapshots import folders_in
from snapshots.support import ids, own_node, stopped


def manifest_with(**changes):
    """A dict is laid over the one that it replaces."""

    def change(folder):
        manifest = json.loads((folder / "manifest.json").read_text())
        for key, value in changes.items():
            manifest[key] = manifest[key] | value if isinstance(value, dict) else value
        (folder / "manifest.json").write_text(json.dumps(manifest))

    return "manifest.json", change


def truncated(name):
    return name, lambda folder: os.truncate(folder / name, (folder / name).stat().st_size // 2)


def missing(name):
    return name, lambda folder: (folder / name).unlink()


def one_bit_flipped(name):
    def change(folder):
        with (folder / name).open("r+b", buffering=0) as file:
            place = file.seek(0, os.SEEK_DATA) + 20
            os.pwrite(file.fileno(), bytes([os.pread(file.fileno(), 1, place)[0] ^ 1]), place)

    return name, change


@contextmanager
def damaged(folders, name, change):
    """It works on a copy of the file, since others may have links to it."""
    spares = {folder: folder.parents[1] / "sound" for folder in folders}
    for folder, spare in spares.items():
        (folder / name).rename(spare)
        copy_sparsely(spare, folder / name)
        change(folder)
    try:
        yield
    finally:
        for folder, spare in spares.items():
            spare.replace(folder / name)


def copy_sparsely(source, target):
    subprocess.run(["cp", "--preserve", "--sparse=auto", source, target], check=True)


def copies_of(node, checkpoint):
    return list(node.data_dir.glob(f"**/v1/{checkpoint}"))


def reason_in(reply):
    _, found, reason = reply.refused(409, "conflict").partition("refusing the snapshot")
    assert found, reply.body
    return reason


DISK_FAULTS = {
    "truncated": (truncated("layer"), "truncated"),
    "flipped": (one_bit_flipped("layer"), "checksum"),
    "missing": (missing("layer"), '"layer"'),
    "half a manifest": (truncated("manifest.json"), "manifest"),
    "newer": (manifest_with(version=2), "version"),
    "foreign": (manifest_with(kind="microvm"), "microvm"),
}

MEMORY_FAULTS = [
    (truncated("memory"), "truncated"),
    (one_bit_flipped("memory"), "checksum"),
    (one_bit_flipped("state"), "checksum"),
    (missing("layer-0"), "layer-0"),
    (manifest_with(version=2), "version"),
    (manifest_with(kind="namespace"), "namespace"),
    (manifest_with(machine={"vmm": {"name": "QEMU", "major": 99, "minor": 0}}), "99.0"),
    (manifest_with(machine={"cpu": "unheard_of"}), "unheard_of"),
]


@pytest.mark.parametrize(("fault", "reason"), DISK_FAULTS.values(), ids=DISK_FAULTS)
def test_an_unfit_checkpoint_gives_no_sandbox_even_if_it_gave_one_before(node, box, fault, reason):
    checkpoint = box.checkpoint()["id"]
    node.api.create(checkpoint=checkpoint).remove()

    with damaged(copies_of(node, checkpoint), *fault):
        assert reason in reason_in(node.api.try_create(checkpoint=checkpoint))
    assert ids(node.api.all("sandboxes")) == [box.id]


def test_an_unfit_sandbox_stays_hibernated_until_it_is_mended(node, vm):
    vm.output("echo kept >/dev/shm/note")
    vm.hibernate()

    for fault, reason in MEMORY_FAULTS:
        with damaged(folders_in(node.data_dir / "snapshots"), *fault):
            assert reason in reason_in(vm.try_exec("true"))
            assert vm.state() == "hibernated"
    assert vm.output("cat /dev/shm/note") == "kept\n"


def test_a_sandbox_whose_snapshot_is_gone_says_so_and_can_be_deleted(node, vm):
    vm.hibernate()
    (folder,) = folders_in(node.data_dir / "snapshots")
    shutil.rmtree(folder)

    assert folder.name in vm.try_exec("true").refused(409, "conflict")
    vm.remove()


def test_a_lost_working_copy_is_fetched_from_the_store_and_checked(site, home):
    store = home / "elsewhere"
    with own_node(site, home, dir={"path": str(store)}) as node:
        box = node.api.create()
        box.output("echo kept >note")
        sound, unfit = box.checkpoint()["id"], box.checkpoint()["id"]

        with stopped(node):
            shutil.rmtree(node.data_dir / "snapshots")
        assert node.api.create(checkpoint=sound).output("cat note") == "kept\n"
        with damaged([store / "v1" / unfit], *one_bit_flipped("layer")):
            assert "checksum" in reason_in(node.api.try_create(checkpoint=unfit))
