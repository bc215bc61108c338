"""Emptying a node for maintenance."""

import json
from concurrent.futures import ThreadPoolExecutor, wait

from harness.api import Api, Sandbox
from harness.event_streams import Events
from harness.snapshots import seconds_left, using
from harness.thoroughness import only_if_thorough
from harness.waiting import eventually
from limits.gate import LATE_SECONDS, Gate

from cluster.support import counting_vm, fill, runners, snapshots_in, until_seen


def test_a_running_process_goes_on_elsewhere_with_its_memory(cluster, one, two, three):
    vm, counter = counting_vm(one, ttl_seconds=900, labels={"job": "a"}, env={"KEPT": "yes"})
    vm.put("note", b"on disk ").ok()
    before = counter.report(vm, 1)
    fill(three)
    until_seen(one, lambda node: node["holdings"]["running"], "three")

    with Events(three.api) as events:
        result = one.cli("drain", "--json")
        assert json.loads(result.stdout) == {"moved": {vm.id: "two"}, "remaining": {}}, result
        assert sorted(events.take(4, "node")) == [
            ("archived", vm.id, "one"),
            ("hibernated", vm.id, "one"),
            ("moved", vm.id, "one"),
            ("woken", vm.id, "two"),
        ]
    assert runners(cluster) == ["two"]

    after = counter.report(vm, 1)
    assert (after["count"], after["boot_id"]) == (3, before["boot_id"])
    record = three.reach(vm).current()
    assert (record["node"], record["state"], record["labels"]) == ("two", "running", {"job": "a"})
    assert 600 < seconds_left(record) < 900

    with_its_token = Sandbox(Api(three.api.url, vm.record["token"]), vm.record)
    assert with_its_token.output("cat note; echo $KEPT") == "on disk yes\n"
    eventually(lambda: not snapshots_in(cluster.s3))


def test_calls_during_a_move_each_take_effect_once(cluster, one, two, three):
    vm, _ = counting_vm(two)
    afar = three.reach(vm)
    with ThreadPoolExecutor() as threads:
        draining = threads.submit(lambda: eventually(lambda: two.drain()["moved"]))
        calls = 0
        while not draining.done():
            afar.output("echo >> tally")
            calls += 1

    assert runners(cluster) == [draining.result()[vm.id]]
    assert int(afar.output("wc -l < tally")) == calls


@only_if_thorough
def test_four_move_at_once(cluster, one):
    vms = [one.api.create(backend="microvm") for _ in range(5)]
    assert {vm.record["node"] for vm in vms} == {"one"}
    gate = Gate()
    cluster.relay.serve = lambda exchange: (gate.hold(), exchange.pass_on())

    with ThreadPoolExecutor(1) as thread:
        draining = thread.submit(one.drain)
        try:
            eventually(lambda: len(runners(cluster)) <= 1, 120)
            assert not wait([draining], LATE_SECONDS).done
            assert sorted(vm.state() for vm in vms) == ["hibernated"] * 4 + ["running"]
        finally:
            gate.opened.set()
        assert set(draining.result()["moved"]) == {vm.id for vm in vms}


def test_what_cannot_move_stays_and_creates_go_elsewhere_until_the_drain_is_undone(one, two, three):
    one.api.create_volume("results", size_mb=16)
    pinned = one.api.create(volumes=[using("results")])
    jail = one.api.create()
    vm, counter = counting_vm(one)
    fillers = [fill(two), fill(three)]

    result = one.drain()
    assert result["moved"] == {}
    assert "volumes" in result["remaining"][pinned.id]
    assert "cannot hibernate" in result["remaining"][jail.id]
    assert "room" in result["remaining"][vm.id]
    assert (jail.output("echo alive"), counter.add(vm, 1)) == ("alive\n", 2)

    two.api.try_create().refused(503, "no_capacity")
    fillers[1].remove()
    assert one.api.create(wait_seconds=10).record["node"] == "three"

    one.api.request("DELETE", "/v1/drain").ok(204)
    assert two.members()["one"]["draining"] is False
    assert one.api.create().record["node"] == "one"


def test_a_move_that_the_other_node_cannot_finish_leaves_the_sandbox_running(cluster, one):
    vm, counter = counting_vm(one)

    def refuse_all_downloads(exchange):
        if exchange.command == "GET" and exchange.client_address[0] != one.host.address:
            exchange.refuse(403, "AccessDenied")
        else:
            exchange.pass_on()

    cluster.relay.serve = refuse_all_downloads
    assert "AccessDenied" in one.drain()["remaining"][vm.id]
    assert runners(cluster) == ["one"]
    assert [counter.add(member.reach(vm), 1) for member in cluster.members] == [2, 3, 4]
