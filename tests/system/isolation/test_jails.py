"""What the host's /proc says of all that runs in a jail: daemons, workloads and VMMs."""

import os
import re
from itertools import pairwise
from pathlib import Path

import pytest
from harness import users
from harness.duplex import LiveCommand
from harness.host import cgroup_limit, cgroup_of, read_proc, status
from harness.probes import MIB, count_processes, jailed_processes
from harness.waiting import eventually
from harness.watches import Watch

pytestmark = [pytest.mark.core, pytest.mark.backend("namespace", "microvm")]

NAMESPACES = ("user", "mnt", "pid", "net", "ipc", "uts", "cgroup")
SECCOMP_FILTER = "2"
WITH_SUBUIDS = (users.with_subuids, users.in_the_kvm_group)

# chown, dac_override, fowner, fsetid, kill, setgid, setuid, setpcap, net_bind_service, sys_chroot
# and setfcap: what installing packages takes.
PACKAGING = sum(1 << bit for bit in (0, 1, 3, 4, 5, 6, 7, 8, 10, 18, 31))
CAPABILITIES = {"namespace": PACKAGING, "microvm": 0}


@pytest.fixture(scope="module")
def busy_nodes():
    """Keeps two sandboxes on each node, since looking changes nothing."""
    sandboxes = {}
    yield sandboxes
    for pair in sandboxes.values():
        for box in pair:
            box.api.request("DELETE", box.path).ok(204)


@pytest.fixture
def inmates(node, busy_nodes):
    if node not in busy_nodes:
        busy_nodes[node] = box, _ = node.api.create(), node.api.create()
        box.output("sleep 3000 &")
        eventually(lambda: count_processes(box, "sleep"))

    pids = jailed_processes(node.process)
    assert len(pids) >= 2
    return pids


def namespace_of(pid, kind):
    return Path(f"/proc/{pid}/ns/{kind}").readlink()


def id_map(pid, kind):
    return [tuple(map(int, line.split())) for line in read_proc(pid, f"{kind}_map").splitlines()]


def test_every_thread_is_filtered_and_can_gain_no_privilege(inmates, target):
    threads = [task.name for pid in inmates for task in Path(f"/proc/{pid}/task").iterdir()]
    for state in filter(None, map(status, threads)):
        assert (state["Seccomp"], state["NoNewPrivs"]) == (SECCOMP_FILTER, "1"), state
        for name in ("CapPrm", "CapEff", "CapInh", "CapAmb"):
            assert int(state[name], 16) & ~CAPABILITIES[target.backend] == 0, state


def test_no_namespace_is_shared_with_the_node_or_another_jail(node, inmates):
    jails = {tuple(namespace_of(pid, kind) for kind in NAMESPACES) for pid in inmates}
    assert len(jails) >= 2
    for kind, values in zip(NAMESPACES, zip(*jails, strict=True), strict=True):
        assert len({*values, namespace_of(node.process.pid, kind)}) == len(jails) + 1, kind


def test_no_process_is_the_hosts_root_or_in_its_group(inmates):
    for state in map(status, inmates):
        assert "0" not in f"{state['Uid']} {state['Gid']} {state['Groups']}".split(), state


@pytest.mark.parametrize("kind", ["uid", "gid"])
def test_jails_map_only_the_ids_that_are_theirs(inmates, target, kind):
    maps = list({namespace_of(pid, "user"): id_map(pid, kind) for pid in inmates}.values())

    if target.user is None:
        starts = sorted(start for ((_, start, _),) in maps)
        assert all(ids == [(0, ids[0][1], users.IDS_PER_SANDBOX)] for ids in maps)
        assert all(b - a >= users.IDS_PER_SANDBOX for a, b in pairwise([0, *starts]))
    elif users.IS_ROOT:
        others = [(1, users.FIRST_SUBUID, users.IDS_PER_SANDBOX - 1)]
        expected = [(0, users.UID, 1), *(others if target.user in WITH_SUBUIDS else [])]
        assert maps == [expected] * len(maps)
    else:
        own_id = os.geteuid() if kind == "uid" else os.getegid()
        assert {ids[0] for ids in maps} == {(0, own_id, 1)}


@pytest.mark.targets("cgroup2-root", "cgroup2-user")
def test_a_reload_of_systemd_cannot_take_the_cpu_limit_away(inmates):
    with pytest.raises(OSError, match="busy"):
        (cgroup_of(inmates[0], "cpu").parent / "cgroup.subtree_control").write_text("-cpu")
    assert "cpu" in (cgroup_of(inmates[0], "cpu") / "cgroup.subtree_control").read_text()


def test_each_jail_has_a_cgroup_of_its_own_with_limits(node, inmates, target):
    if target.user in (users.with_one_uid, *WITH_SUBUIDS):
        pytest.skip("this target has no cgroups")

    jails = {namespace_of(pid, "pid") for pid in inmates}
    for controller in ("memory", "cpu", "pids"):
        assert len({cgroup_of(pid, controller) for pid in inmates}) == len(jails), controller

    # A VMM gets some room of its own.
    default_mb = node.api.info()["defaults"]["memory_mb"]
    for pid in inmates:
        # A VMM that was started ahead may be of a shape that another test used.
        guest_mb = re.search(r"\0-m\0(\d+)M\0", read_proc(pid, "cmdline"))
        extra_memory, cpus = (512 * MIB, 2) if guest_mb or target.backend == "microvm" else (0, 1)
        memory = (int(guest_mb[1]) if guest_mb else default_mb) * MIB
        limit = cgroup_limit(pid, "memory", "memory.max", "memory.limit_in_bytes")
        assert memory <= limit <= memory + extra_memory
        assert cgroup_limit(pid, "cpu", "cpu.max", "cpu.cfs_quota_us") == cpus * 100_000
        assert cgroup_limit(pid, "pids", "pids.max") <= 2048


HOARD_INOTIFY = """
import ctypes, resource, sys

_, most = resource.getrlimit(resource.RLIMIT_NOFILE)
resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
while ctypes.CDLL(None).inotify_init() >= 0:
    pass
print("full", flush=True)
sys.stdin.read()
"""


@pytest.mark.targets("namespace-root")
def test_a_sandbox_that_takes_every_inotify_instance_takes_only_its_own(node):
    with (
        node.api.create() as greedy,
        node.api.create() as other,
        LiveCommand(greedy, ["python3", "-c", HOARD_INOTIFY]) as hoarder,
    ):
        assert hoarder.read(4) == b"full"
        greedy.query("watch").refused(503, "no_capacity")
        with Watch(other) as watch:
            assert watch.drain() == []
