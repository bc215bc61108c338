"""etcd is down, cut off from a node, or wiped. Nobody helps the cluster to heal."""

from harness.cluster import LEASE_SECONDS
from harness.cluster_servers import cut, frozen
from harness.snapshots import let_pass
from harness.waiting import eventually

from cluster.support import archived_vm, fill, ids, killed, until_gone, until_titled


def until_disconnected(*members):
    eventually(lambda: not any(member.view()["connected"] for member in members))


def assert_works_everywhere(cluster, box):
    for member in cluster.members:
        assert member.reach(box).output("echo alive") == "alive\n"


def test_sandboxes_work_while_etcd_is_down(cluster, one, two, three):
    vm, counter = archived_vm(cluster, one)
    box = one.api.create()
    shared = box.checkpoint()
    assert two.api.all("checkpoints") == three.api.all("checkpoints") == [shared]

    with cluster.etcd.down():
        until_disconnected(*cluster.members)
        assert_works_everywhere(cluster, box)
        fill(two)
        new = two.api.create()
        assert new.record["node"] != "two"
        assert_works_everywhere(cluster, new)
        assert len(three.api.all("sandboxes")) == 4
        three.api.create(checkpoint=shared["id"]).remove()
        later = box.checkpoint()
        three.api.get("checkpoints", later["id"]).refused(503, "no_capacity")

        # These could not be made safe.
        vm.try_exec("true").refused(503, "no_capacity")
        two.api.delete("sandboxes", vm.id).refused(503, "no_capacity")
        two.api.delete("checkpoints", shared["id"]).refused(503, "no_capacity")

    cluster.until_whole()
    until_titled(cluster, new)
    eventually(lambda: ids(three.api.all("checkpoints")) == ids([shared, later]))
    assert counter.add(three.reach(vm), 1) == 2


def test_a_node_starts_while_etcd_is_down(cluster, one, three):
    own, far = three.api.create(), one.api.create()
    with cluster.etcd.down():
        with killed(three):
            pass
        assert own.output("echo alive") == "alive\n"
        three.reach(far).try_exec("true").refused(503, "no_capacity")
    cluster.until_whole()
    assert_works_everywhere(cluster, far)


def test_sandboxes_work_on_a_node_that_is_cut_off_from_etcd(cluster, one, two, three):
    on_it, elsewhere = two.api.create(), one.api.create()
    until_titled(cluster, on_it, elsewhere)

    with cut(two, cluster.etcd):
        until_gone(two, one, three)
        until_disconnected(two)
        new = two.api.create()
        for box in (on_it, elsewhere, new):
            assert_works_everywhere(cluster, box)
        checkpoint = elsewhere.checkpoint()

    cluster.until_whole()
    assert two.api.all("checkpoints") == [checkpoint]
    assert len(three.api.all("sandboxes")) == 3


def test_nothing_is_lost_when_all_leases_end_at_once(cluster, one):
    box = one.api.create()
    template = box.promote("ready")
    with frozen(cluster.etcd):
        let_pass(LEASE_SECONDS + 0.5)
        until_disconnected(*cluster.members)

    eventually(lambda: assert_works_everywhere(cluster, box) or is_whole(cluster))
    assert [member.api.all("templates") for member in cluster.members] == [[template]] * 3


def is_whole(cluster):
    views = [member.view() for member in cluster.members]
    enrolled = cluster.etcd.entries("live/members")
    return len(enrolled) == 3 and all(one["connected"] and len(one["nodes"]) == 3 for one in views)


def test_a_wiped_etcd_is_filled_again(cluster, one, two, three):
    box = one.api.create()
    box.put("note", b"kept").ok()
    checkpoint, template = box.checkpoint(), box.promote("ready")

    with cut(one, cluster.etcd):
        cluster.etcd.wipe()
        eventually(lambda: {"two", "three"} <= set(cluster.etcd.entries("live/members")))
        assert_works_everywhere(cluster, box)
    eventually(lambda: assert_works_everywhere(cluster, box) or is_whole(cluster))

    until_titled(cluster, box)
    eventually(lambda: len(cluster.etcd.entries("live/documents")) == 2)
    for member in cluster.members:
        assert (member.api.all("checkpoints"), member.api.all("templates")) == (
            [checkpoint],
            [template],
        )
    assert three.api.create(template="ready").output("cat note") == "kept"
