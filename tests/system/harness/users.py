"""Ordinary users for root to run a node as, made without changing the host's accounts."""

import os
import pwd
import stat
from dataclasses import replace
from pathlib import Path

from harness.waiting import IN_RIG

IS_ROOT = os.geteuid() == 0
UID = 61234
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


def with_delegated_cgroup(site, folder):
    """Laid out as systemd does for a user: a subtree of theirs, with the node in a leaf."""
    assert IN_RIG, "only the rig's cgroups are ours to rearrange"
    subtree = Path("/sys/fs/cgroup/user.service")
    leaf = subtree / "node.scope"
    leaf.mkdir(parents=True, exist_ok=True)
    for group in (subtree, leaf):
        for name in (".", "cgroup.procs", "cgroup.subtree_control", "cgroup.threads"):
            os.chown(group / name, UID, UID)

    launcher = ["sh", "-ec", 'echo 0 >"$0/cgroup.procs"; exec "$@"', leaf]
    return replace(with_one_uid(site, folder), launcher=launcher)
