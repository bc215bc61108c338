"""What a workload may not ask of a kernel that it shares with the host."""

import errno
import json
import socket

import pytest
from harness.shared_box import *  # noqa: F403

pytestmark = pytest.mark.backend("namespace", "container")

# The numbers of x86-64.
SOCKET, CLONE, PTRACE, MOUNT, UNSHARE, IO_URING_SETUP, CLONE3 = 41, 56, 101, 165, 272, 425, 435
CLONE_NEWUSER, CLONE_NEWNS, SIGCHLD = 0x1000_0000, 0x2_0000, 17
PTRACE_SEIZE = 0x4206

CALL = """
import ctypes, json, sys
libc = ctypes.CDLL(None, use_errno=True)
result = libc.syscall(*map(ctypes.c_long, json.loads(sys.argv[1])))
print(ctypes.get_errno() if result < 0 else 0)
"""


def error_of(box, *call):
    """The errno of a system call, or 0."""
    return int(box.output(["python3", "-c", CALL, json.dumps(call)]))


def daemons(box):
    pids = list(map(int, box.output(["pgrep", "--exact", "cloche-guest"]).split()))
    assert 1 in pids
    return pids


def test_the_daemon_cannot_be_traced(box):
    for pid in daemons(box):
        assert error_of(box, PTRACE, PTRACE_SEIZE, pid, 0, 0) == errno.EPERM


@pytest.mark.parametrize("name", ["mem", "environ", "fd/3"])
def test_the_daemons_memory_and_descriptors_are_closed(box, name):
    for pid in daemons(box):
        assert "Permission denied" in box.exec(f": </proc/{pid}/{name}")["stderr"]


def test_namespaces_cannot_be_made(box):
    for flag in (CLONE_NEWUSER, CLONE_NEWNS):
        assert error_of(box, UNSHARE, flag) == errno.EPERM
        assert error_of(box, CLONE, flag | SIGCHLD, 0, 0, 0, 0) == errno.EPERM


@pytest.mark.parametrize("call", [CLONE3, IO_URING_SETUP], ids=["clone3", "io_uring"])
def test_calls_that_a_filter_cannot_see_into_do_not_exist(box, call):
    assert error_of(box, call, 0, 0) == errno.ENOSYS


def test_a_vsock_socket_cannot_be_made(box):
    assert error_of(box, SOCKET, socket.AF_INET, socket.SOCK_STREAM, 0) == 0
    assert error_of(box, SOCKET, socket.AF_VSOCK, socket.SOCK_STREAM, 0) == errno.EAFNOSUPPORT

    # The kernel ignores the upper half of the argument, so a filter must not be misled by it.
    assert error_of(box, SOCKET, 1 << 32 | socket.AF_VSOCK, socket.SOCK_STREAM, 0) != 0


def test_nothing_can_be_mounted_and_no_device_made(box):
    assert error_of(box, MOUNT, 0, 0, 0, 0, 0) == errno.EPERM
    assert "not permitted" in box.exec("mknod null c 1 3")["stderr"]
