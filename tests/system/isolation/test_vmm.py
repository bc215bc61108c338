"""A VMM holds only its own files, and cannot change what other clones start from."""

import hashlib
import subprocess
from pathlib import Path

import pytest
from harness.host import read_proc
from harness.probes import jailed_processes
from harness.targets import WITH_FIRECRACKER

pytestmark = pytest.mark.backend("microvm")


@pytest.fixture
def vmms(node, box):
    assert box.record["source"] == "clone"
    pids = jailed_processes(node.process)
    assert pids
    return pids


def mounts_of(pid):
    """For each mount point, its options."""
    lines = (line.split()[4:6] for line in read_proc(pid, "mountinfo").splitlines())
    return {place: options.split(",") for place, options in lines}


def digest_of(folder):
    """tar skips the holes, which are most of a golden's gigabytes."""
    argv = ["tar", "--create", "--sparse", "--sort=name", "--directory", folder, "."]
    archive = subprocess.run(argv, stdout=subprocess.PIPE, check=False)
    assert archive.returncode <= 1  # It takes another clone's new hard link for a change.
    return hashlib.sha256(archive.stdout).hexdigest()


@pytest.mark.core
def test_a_vmm_can_write_only_its_own_files(vmms, target):
    own = {"/vm/disk", "/vm/own"} if target in WITH_FIRECRACKER else {"/vm/layer1"}
    for pid in vmms:
        mounts = mounts_of(pid)
        writable = {place for place, options in mounts.items() if "ro" not in options}
        assert {"/vm/memory", "/vm/image"} <= mounts.keys()
        assert writable - {"/dev/kvm"} == own


def test_a_vmm_sees_no_host_folder_but_usr_and_no_host_variable(vmms, target):
    own = set() if target in WITH_FIRECRACKER else {"LD_PRELOAD", "CLOCHE_PRIVATE_FILE"}
    for pid in vmms:
        names = {path.name for path in Path(f"/proc/{pid}/root").iterdir()}
        assert names - {"dev"} == {"lib", "lib64", "usr", "vm"}

        variables = {pair.split("=")[0] for pair in read_proc(pid, "environ").split("\0")}
        assert variables - {"", "PWD"} == own


def test_a_clones_writes_leave_its_golden_unchanged(node, box, vmms):
    mapped = [Path(f"/proc/{pid}/root/vm/memory") for pid in vmms]
    memories = node.site.cache.glob("goldens/*/*/memory")
    goldens = [memory.parent for memory in memories if any(map(memory.samefile, mapped))]
    before = list(map(digest_of, goldens))

    box.output("head -c 16M /dev/zero | tr '\\0' x | tee file >/dev/shm/file; sync")
    node.api.request("DELETE", box.path).ok(204)
    assert goldens
    assert list(map(digest_of, goldens)) == before


@pytest.mark.core
def test_a_guest_has_no_network_card(box):
    assert box.output(["ls", "/sys/class/net"]) == "lo\n"
