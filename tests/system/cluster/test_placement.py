"""Which node a create goes to."""

import time
from concurrent.futures import ThreadPoolExecutor

from harness.cluster import NODE_MEMORY_MB
from harness.cluster_servers import frozen
from harness.snapshots import using
from harness.waiting import eventually

from cluster.support import fill, until_seen

# A request to etcd is given up after this long.
ETCD_LIMIT_SECONDS = 3


def warm_up(member, *observers, count=1):
    member.set_pools({"warm": count})
    for observer in (member, *observers):
        until_seen(
            observer, lambda node: sum(p["warm"] for p in node["pools"]) == count, member.name
        )


def place_of(box):
    return box.record["node"], box.record["source"]


def without_a_wait(call, *arguments):
    started = time.monotonic()
    result = call(*arguments)
    assert time.monotonic() - started < ETCD_LIMIT_SECONDS
    return result


def test_each_node_knows_the_capacity_and_stock_of_all(cluster, one, two, three):
    warm_up(two, one, count=2)
    box = fill(three, leaving_mb=1000)
    box.promote("ready")
    until_seen(one, lambda node: node["templates"] == ["ready"], "three")

    known = one.members()
    assert known["three"]["holdings"]["memory_mb"] == NODE_MEMORY_MB - 1000
    assert [node["max_memory_mb"] for node in known.values()] == [NODE_MEMORY_MB] * 3
    assert {"namespace", "microvm"} <= set(known["two"]["backends"])
    assert [member.view()["node"] for member in cluster.members] == ["one", "two", "three"]
    assert set(cluster.etcd.entries("live/members")) == set(known)


def test_without_warm_stock_a_create_stays_on_the_node_that_was_dialled(cluster):
    for member in cluster.members:
        assert member.api.create().record["node"] == member.name


def test_a_create_goes_to_a_warm_sandbox_and_to_the_nearest_first(one, two, three):
    warm_up(three, two)
    box = two.api.create()
    assert place_of(box) == ("three", "warm")
    assert box.output("echo hello") == "hello\n"

    warm_up(three, one, two, count=2)
    warm_up(two)
    assert place_of(two.api.create()) == ("two", "warm")
    assert one.api.create(memory_mb=100).record["node"] == "one"


def test_a_full_node_sends_a_create_to_the_one_with_most_room(one, two, three):
    fill(two)
    fill(one, leaving_mb=3000)
    fill(three, leaving_mb=4000)
    until_seen(two, lambda node: node["holdings"]["running"] == 1)

    assert [two.api.create(memory_mb=2000).record["node"] for _ in range(3)] == [
        "three",
        "one",
        "three",
    ]
    refusal = two.api.try_create(memory_mb=2000)
    refusal.refused(503, "no_capacity")
    assert int(refusal.headers["Retry-After"]) > 0


def test_a_queued_create_takes_the_room_that_any_node_frees(cluster, two):
    fillers = [fill(member) for member in cluster.members]
    started = time.monotonic()
    two.api.try_create(wait_seconds=0.4).refused(503, "no_capacity")
    assert time.monotonic() - started >= 0.4

    with ThreadPoolExecutor() as threads:
        waiting = threads.submit(two.api.create, wait_seconds=60)
        eventually(lambda: two.members()["two"]["queued"] == 1)
        fillers[2].remove()
        assert waiting.result().record["node"] == "three"


def test_a_create_that_no_node_could_ever_hold_does_not_wait(one):
    started = time.monotonic()
    one.api.try_create(memory_mb=NODE_MEMORY_MB + 1, wait_seconds=20).refused(503, "no_capacity")
    assert time.monotonic() - started < 10


def test_creates_that_leave_nothing_do_not_use_up_a_node(one):
    fill(one)
    for _ in range(3):
        one.api.try_create(image="absent", memory_mb=NODE_MEMORY_MB // 2)
    one.api.create(memory_mb=NODE_MEMORY_MB, wait_seconds=10)


def test_a_retry_with_an_idempotency_key_finds_the_sandbox_on_the_other_node(one):
    filler = fill(one)
    key = {"Idempotency-Key": "once"}
    first = one.api.request("POST", "/v1/sandboxes", {}, key).ok(201)
    filler.remove()

    assert first["node"] != "one"
    assert one.api.request("POST", "/v1/sandboxes", {}, key).ok(201)["id"] == first["id"]
    assert len(one.api.all("sandboxes")) == 1


def test_a_volume_draws_its_sandboxes_to_its_node(one, two, three):
    assert three.api.create_volume("results", size_mb=16)["node"] == "three"
    one.api.request("POST", "/v1/volumes", {"name": "results"}).refused(409, "conflict")
    assert one.api.all("volumes") == [two.api.get("volumes", "results").ok()]

    with one.api.create(volumes=[using("results")]) as writer:
        assert writer.record["node"] == "three"
        writer.output("echo 42 > /data/answer")
        assert writer.id in two.api.delete("volumes", "results").refused(409, "conflict")
    with two.api.create(volumes=[using("results", read_only=True)]) as reader:
        assert reader.output("cat /data/answer") == "42\n"

    two.api.delete("volumes", "results").ok(204)
    three.api.get("volumes", "results").refused(404, "not_found")


def test_a_warm_create_does_not_wait_for_etcd(cluster, one, two):
    warm_up(one, two, count=3)
    with frozen(cluster.etcd):
        boxes = [without_a_wait(member.api.create) for member in (one, one, two)]
        assert without_a_wait(boxes[0].output, "echo hello") == "hello\n"
        without_a_wait(boxes[0].remove)
    assert [place_of(box) for box in boxes] == [("one", "warm")] * 3
