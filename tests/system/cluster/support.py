"""Putting the cluster, and sandboxes in it, in the states that tests begin with."""

import signal
from contextlib import contextmanager

from harness.cluster import NODE_MEMORY_MB
from harness.snapshots import Counter
from harness.waiting import eventually

KEYS = {"sandboxes": "id", "checkpoints": "id", "templates": "name", "volumes": "name"}


def snapshots_in(s3):
    return {key: size for key, size in s3.objects().items() if not key.startswith("image")}


def restore(cluster):
    """Deletes everything through one node. Then etcd, S3 and the nodes must have nothing left."""
    cluster.relay.reset()
    crashed = [member for member in cluster.members if member.process.poll() is not None]
    for member in crashed:
        member.start()
    cluster.until_whole()
    for member in cluster.members:
        member.api.request("DELETE", "/v1/drain").ok(204)
        member.set_pools()

    api = cluster.members[0].api
    for kind, key in KEYS.items():
        for record in api.all(kind):
            owner = f"{record['tenant']}/" if key == "name" and "tenant" in record else ""
            assert api.delete(kind, owner + record[key]).status in (204, 404)

    assert not crashed
    eventually(lambda: not cluster.etcd.entries("titles"), 10)
    eventually(lambda: not snapshots_in(cluster.s3), 10)
    for member in cluster.members:
        until_seen(member, lambda node: not node["holdings"]["sandboxes"] and not node["draining"])


def until_seen(observer, condition, *names):
    """Until what it knows of those members, or else of all, meets the condition."""

    def holds():
        known = observer.members()
        return all(condition(known[name]) for name in names or known)

    eventually(holds, 20)


def until_gone(member, *observers):
    for observer in observers:
        eventually(lambda one=observer: member.name not in one.members())


def until_titled(cluster, *sandboxes):
    """A node tells etcd of a sandbox a moment after it has made it."""
    eventually(lambda: {box.id for box in sandboxes} <= set(cluster.etcd.entries("titles")))


def fill(member, leaving_mb=0):
    """Takes its room with one sandbox, which uses none of the memory that it reserves."""
    box = member.api.create(memory_mb=NODE_MEMORY_MB - leaving_mb)
    assert box.record["node"] == member.name
    return box


def counting_vm(member, **spec):
    """A microVM there, and its Counter, which is at 1."""
    vm = member.api.create(backend="microvm", **spec)
    assert vm.record["node"] == member.name
    counter = Counter(vm)
    counter.add(vm, 1)
    return vm, counter


def archived_vm(cluster, member):
    """The same, once any node can take it."""
    vm, counter = counting_vm(member, archive_after_seconds=0.01)
    archive(cluster, vm)
    return vm, counter


def archive(cluster, vm):
    vm.hibernate()
    eventually(lambda: vm.id in cluster.etcd.entries("archives"), 120)


def runners(cluster):
    """A node's name for each microVM that runs."""
    return [member.name for member in cluster.members for _ in member.machines()]


def ids(records):
    return sorted(record["id"] for record in records)


@contextmanager
def killed(member):
    assert member.stop(signal.SIGKILL) == -signal.SIGKILL
    try:
        yield
    finally:
        member.start()
