"""A VMM holds only its own files, and cannot change what other clones start from."""

import hashlib
import subprocess
from pathlib import Path

import pytest
from harness.host import read_proc
from harness.probes import jailed_processes

pytestmark = pytest.mark.backend("microvm")


@pytest.fixture
def vmms(node, box):
    assert box.record["source"] == "clone"
    pids = jailed_processes(node.process)
    assert pids
    return pids


def mounts_of(pid):
    """For each mount point, its source and its options."""
    lines = (line.split()[3:6] for line in read_proc(pid, "mountinfo").splitlines())
    return {place: (Path(source), options.split(",")) for source, place, options in lines}


def digest_of(folder):
    """tar skips the holes, which are most of a golden's gigabytes."""
    argv = ["tar", "--create", "--sparse", "--sort=name", "--directory", folder, "."]
    return hashlib.sha256(subprocess.check_output(argv)).hexdigest()


@pytest.mark.core
def test_a_vmm_can_write_only_its_own_disk(vmms):
    for pid in vmms:
        mounts = mounts_of(pid)
        writable = {place for place, (_, options) in mounts.items() if "ro" not in options}
        assert "/golden" in mounts
        assert writable - {"/dev/kvm"} == {"/vm/overlay"}


def test_a_vmm_sees_no_host_folder_but_usr_and_no_host_variable(vmms):
    for pid in vmms:
        names = {path.name for path in Path(f"/proc/{pid}/root").iterdir()}
        assert names - {"dev"} == {"golden", "lib", "lib64", "usr", "vm"}

        variables = {pair.split("=")[0] for pair in read_proc(pid, "environ").split("\0")}
        assert variables - {"", "PWD"} == {"LD_PRELOAD"}


def test_a_clones_writes_leave_its_golden_unchanged(node, box, vmms):
    names = {mounts_of(pid)["/golden"][0].name for pid in vmms}
    goldens = [path for path in node.site.cache.glob("goldens/*/*") if path.name in names]
    before = list(map(digest_of, goldens))

    box.output("head -c 16M /dev/zero | tr '\\0' x | tee file >/dev/shm/file; sync")
    node.api.request("DELETE", box.path).ok(204)
    assert goldens
    assert list(map(digest_of, goldens)) == before


@pytest.mark.core
def test_a_guest_has_no_network_card(box):
    assert box.output(["ls", "/sys/class/net"]) == "lo\n"
