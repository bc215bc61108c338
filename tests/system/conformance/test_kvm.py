"""What only a host with KVM, vsock and cgroup v2 can show. The rig is one."""

import socket

import pytest
from harness.waiting import IN_RIG, PATIENCE

# Elsewhere, the other end of a vsock address may be anybody's.
pytestmark = pytest.mark.skipif(not IN_RIG, reason="test_rig.py runs this inside the KVM rig")

GUEST_PORT = 1024
PROOF_SIZE = 32
PRINT_CONTEXT_ID = r"""
open my $device, "<", "/dev/vsock" or die $!;
ioctl $device, 0x7b9, my $id = "\0" x 4 or die $!;  # IOCTL_VM_SOCKETS_GET_LOCAL_CID
print unpack "L", $id;
"""


@pytest.mark.targets("kvm-vsock")
def test_auto_takes_a_microvm(node):
    with node.api.create(backend="auto") as box:
        assert (box.record["backend"], box.record["isolation"]) == ("microvm", "kvm")


@pytest.mark.targets("kvm-vsock")
def test_a_vsock_stream_without_the_key_is_refused(box):
    context_id = int(box.output(["perl", "-e", PRINT_CONTEXT_ID]))
    with socket.socket(socket.AF_VSOCK) as stream:
        stream.settimeout(PATIENCE)
        stream.connect((context_id, GUEST_PORT))
        stream.sendall(bytes(PROOF_SIZE))
        assert stream.recv(PROOF_SIZE) == b""
    assert box.output("echo alive") == "alive\n"


@pytest.mark.targets("kvm-serial", "kvm-user", "tcg-vsock")
def test_each_accelerator_works_with_each_transport(box, target):
    given = [box.record[name] for name in ("isolation", "transport", "source")]
    assert given == [target.isolation, target.transport, "clone"]
    assert box.output(["cat"], stdin="both ways") == "both ways"


@pytest.mark.targets("cgroup2-service")
def test_a_service_makes_room_for_limits_in_its_own_cgroup(node):
    with node.api.create(memory_mb=64) as box:
        hog = ["dd", "if=/dev/zero", "of=/dev/null", "bs=128M", "count=1"]
        assert box.exec(hog)["outcome"] == "out_of_memory"
