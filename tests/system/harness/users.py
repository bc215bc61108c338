"""Ordinary users for root to run a node as, made without changing the host's accounts."""

import os
import pwd
import stat
from dataclasses import replace
from pathlib import Path

from harness.waiting import IN_RIG

IS_ROOT = os.geteuid() == 0
UID = 61234
KVM_GROUP = 61235
FIRST_SUBUID = 0x6000_0000
IDS_PER_SANDBOX = 65536

# Root's own cache folder is out of this user's reach.
CACHE = Path("/mnt/user-cache" if IN_RIG else f"/var/tmp/cloche-tests/{UID}")


def with_one_uid(site, _folder):
    assert UID not in {entry.pw_uid for entry in pwd.getpwall()}, f"uid {UID} is somebody's"

    # Anyone could have made this name first, and root is about to give away what is in it.
    CACHE.parent.mkdir(mode=0o755, exist_ok=True)
    found = CACHE.parent.lstat()
    is_roots = stat.S_ISDIR(found.st_mode) and found.st_uid == 0 and not found.st_mode & 0o022
    assert is_roots, f"{CACHE.parent} is not a folder of root's alone; remove it"
    CACHE.parent.chmod(0o755)

    return replace(site, cache=CACHE, uid=UID)


def with_subuids(site, folder):
    """The account exists only in the node's own mount namespace."""
    grant = f"tester:{FIRST_SUBUID}:{IDS_PER_SANDBOX}\n"
    passwd = Path("/etc/passwd").read_text() + f"tester:x:{UID}:{UID}::/:/bin/sh\n"
    for name, content in {"passwd": passwd, "subuid": grant, "subgid": grant}.items():
        (folder / name).write_text(content)
        (folder / name).chmod(0o644)

    script = 'for f in passwd subuid subgid; do mount --bind "$0/$f" "/etc/$f"; done; exec "$@"'
    launcher = ["unshare", "--mount", "--propagation=private", "sh", "-ec", script, folder]
    return replace(with_one_uid(site, folder), launcher=launcher)


def in_the_kvm_group(site, folder):
    """As on Debian: the user has subuids, and only that group lets them open the devices."""
    assert IN_RIG, "only the rig's devices are ours to give away"
    for device in map(Path, ("/dev/kvm", "/dev/vhost-vsock")):
        os.chown(device, 0, KVM_GROUP)
        device.chmod(0o660)
    return replace(with_subuids(site, folder), group=KVM_GROUP)


def with_delegated_cgroup(site, folder):
    """Laid out as systemd does for a user: a subtree of theirs, with the node in a leaf."""
    return started_in(with_one_uid(site, folder), "user.service", "user.service/node.scope")


def as_a_delegated_service(site, folder):
    """Laid out as systemd does for a service: the node is in the one cgroup that is theirs."""
    return started_in(with_one_uid(site, folder), "cloche.service")


def started_in(site, *delegated):
    """Gives the user these cgroups, and starts the node in the last."""
    assert IN_RIG, "only the rig's cgroups are ours to rearrange"
    groups = [Path("/sys/fs/cgroup", name) for name in delegated]
    for group in groups:
        group.mkdir(exist_ok=True)
        for name in (".", "cgroup.procs", "cgroup.subtree_control", "cgroup.threads"):
            os.chown(group / name, UID, UID)

    return replace(site, launcher=["sh", "-ec", 'echo 0 >"$0/cgroup.procs"; exec "$@"', groups[-1]])
