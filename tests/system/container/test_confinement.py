"""What the engine is told of a sandbox, and what its workload really has."""

import functools
from contextlib import ExitStack

import pytest
from container.support import on_each_runtime
from harness.host import cgroup_limit
from harness.probes import MIB, name_of

pytestmark = on_each_runtime

MEMORY_MB = 300
SECCOMP_FILTER = "2"
GET_SECCOMP, GET_NO_NEW_PRIVS = 21, 39

# What installing packages takes, with each one's bit.
PACKAGING = {
    **{"CHOWN": 0, "DAC_OVERRIDE": 1, "FOWNER": 3, "FSETID": 4, "KILL": 5, "SETGID": 6},
    **{"SETUID": 7, "SETPCAP": 8, "NET_BIND_SERVICE": 10, "SYS_CHROOT": 18, "SETFCAP": 31},
}

# Under gVisor the limit is on the host's threads.
MAX_TASKS = {"runc": 1536, "runsc": 8 * 1536}


@pytest.fixture(scope="module")
def box_for(node_for):
    """One for each node, since looking changes nothing."""
    with ExitStack() as boxes:
        yield functools.cache(
            lambda node: boxes.enter_context(node.api.create(memory_mb=MEMORY_MB, cpus=1))
        )


@pytest.fixture
def box(box_for, node):
    return box_for(node)


def test_the_engine_is_asked_for_no_network_no_log_and_few_privileges(node, box):
    record = node.engine.inspect(box)
    host = record["HostConfig"]

    assert (host["NetworkMode"], host["PortBindings"]) == ("none", {})
    assert (host["LogConfig"]["Type"], host["AutoRemove"]) == ("none", True)
    assert (host["Privileged"], host["SecurityOpt"]) == (False, ["no-new-privileges"])
    assert (host["Binds"], host["Devices"]) == ([], [])

    # The daemon sets up its loopback with the last, and then drops it.
    given = {f"CAP_{name}" for name in [*PACKAGING, "NET_ADMIN"]}
    assert set(record["EffectiveCaps"]) == set(record["BoundingCaps"]) == given


def test_the_limits_reach_the_engine_and_the_hosts_cgroups(node, box, target):
    record = node.engine.inspect(box)
    host, pid = record["HostConfig"], record["State"]["Pid"]
    memory, tasks = MEMORY_MB * MIB, MAX_TASKS[target.runtime]

    assert (host["Memory"], host["NanoCpus"], host["PidsLimit"]) == (memory, 10**9, tasks)
    assert cgroup_limit(pid, "memory", "memory.max", "memory.limit_in_bytes") == memory
    assert cgroup_limit(pid, "cpu", "cpu.max", "cpu.cfs_quota_us") == 100_000
    assert cgroup_limit(pid, "pids", "pids.max") == tasks


def test_a_workload_can_install_packages_and_gain_no_more(box):
    lines = box.output(["grep", "^Cap", "/proc/self/status"]).splitlines()
    sets = {name: int(value, 16) for name, value in map(str.split, lines)}
    kept = sum(1 << bit for bit in PACKAGING.values())
    assert [sets[f"Cap{name}:"] for name in ("Prm", "Eff", "Bnd", "Inh")] == [kept, kept, kept, 0]

    ask = "import ctypes, sys; print(ctypes.CDLL(None).prctl(int(sys.argv[1]), 0, 0, 0, 0))"
    assert box.output(["python3", "-Sc", ask, str(GET_NO_NEW_PRIVS)]) == "1\n"
    assert box.output(["python3", "-Sc", ask, str(GET_SECCOMP)]).strip() == SECCOMP_FILTER


def test_only_under_gvisor_is_the_workload_no_process_of_the_host(node, box, target):
    box.output("sleep 3000 & until pgrep -x sleep; do :; done")
    names = set(map(name_of, node.engine.processes_of(box)))

    assert ("sleep" in names) == (target.runtime == "runc")
    assert (box.record["isolation"] == "gvisor") == (target.runtime == "runsc")


def test_what_was_injected_is_gone_before_the_workload_runs(node, box):
    program = node.engine.inspect(box)["Path"]
    assert program.endswith("/cloche-guest")
    box.get(program).refused(404, "not_found")
    assert box.output("find /tmp /work -mindepth 1") == ""
