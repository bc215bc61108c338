"""A sandbox never runs on two nodes. Its count, and the VMMs on the host, would show it."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

from harness.cluster_servers import cut
from harness.waiting import eventually

from cluster.support import archived_vm, ids, killed, runners, until_gone


def test_a_partition_gives_an_archive_to_one_side_and_leaves_what_runs(cluster, one, two, three):
    vm, counter = archived_vm(cluster, one)
    running = one.api.create()
    eventually(lambda: running.id in cluster.etcd.entries("titles"))

    with cut(one, cluster.etcd, two, three), ThreadPoolExecutor() as threads:
        early = threads.submit(vm.try_exec, "true")
        lost = threads.submit(lambda: until_gone(one, two) or two.reach(running).try_exec("true"))
        until_gone(one, two, three)

        # Both ask at once, and either may try to take it.
        rivals = threads.map(lambda member: member.reach(vm).output("echo woken"), (two, three))
        assert list(rivals) == ["woken\n"] * 2
        assert counter.add(two.reach(vm), 1) == 2

        early.result().refused(503, "no_capacity")
        vm.try_exec("true").refused(503, "no_capacity")
        (heir,) = runners(cluster)
        assert heir != "one"

        lost.result().refused(410, "sandbox_lost")
        assert running.output("echo alive") == "alive\n"

    cluster.until_whole()
    assert [counter.add(member.reach(vm), 1) for member in cluster.members] == [3, 4, 5]
    assert runners(cluster) == [heir]
    assert ids(one.api.all("sandboxes")) == sorted([vm.id, running.id])
    assert two.reach(running).output("echo alive") == "alive\n"


def test_a_stale_copy_does_not_claim_a_sandbox_in_a_wiped_ledger(cluster, one, two, three):
    vm, counter = archived_vm(cluster, one)
    deleted = one.api.create().checkpoint()

    with ExitStack() as cuts:
        with killed(one):
            until_gone(one, two, three)
            assert counter.add(two.reach(vm), 1) == 2
            two.api.delete("checkpoints", deleted["id"]).ok(204)
            (heir,) = runners(cluster)

            cuts.enter_context(cut(cluster.etcd, two, three))
            cluster.etcd.wipe()

        # The old node has the new ledger to itself.
        eventually(lambda: one.view()["connected"])
        assert vm.try_exec("true").status != 200
        assert runners(cluster) == [heir]

    cluster.until_whole()
    assert [counter.add(member.reach(vm), 1) for member in cluster.members] == [3, 4, 5]
    assert runners(cluster) == [heir]
    eventually(lambda: not any(member.api.all("checkpoints") for member in cluster.members), 10)
