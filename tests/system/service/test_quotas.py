"""Each quota, just under and just over."""

import math
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from harness.machines import kill_machines, listed_ids
from harness.previews import preview, start_app
from harness.probes import MIB
from harness.snapshots import stored_folders
from harness.waiting import eventually
from service.support import DISK_MB, MEMORY_MB, MICROVM, holdings, over_quota

# What one sandbox takes of each.
SHARES = {"max_sandboxes": 1, "max_memory_mb": MEMORY_MB, "max_disk_mb": DISK_MB}
each_quota = pytest.mark.parametrize("quota", SHARES)

ONE_IN_A_LONG_WHILE = 0.001


def try_volume(api, name, size_mb):
    return api.request("POST", "/v1/volumes", {"name": name, "size_mb": size_mb})


@each_quota
def test_a_tenant_gets_exactly_its_quota_and_others_are_not_held_to_it(node, blue, quota):
    own = node.enrol(**{quota: 2 * SHARES[quota]})
    first, _ = own.create(), own.create()

    message = over_quota(own.try_create(wait_seconds=600))
    assert f"{quota} of {2 * SHARES[quota]}" in message
    assert blue.create().record["tenant"] == "blue"

    first.remove()
    own.create()
    over_quota(own.try_create())


@each_quota
def test_one_unit_less_is_too_little(node, quota):
    own = node.enrol(**{quota: SHARES[quota] - 1})
    assert quota in over_quota(own.try_create())
    assert listed_ids(node.api) == []


@each_quota
def test_a_fork_gets_all_of_its_children_or_none(node, quota):
    own = node.enrol(**{quota: 3 * SHARES[quota]})
    box = own.create()
    assert quota in over_quota(box.post("fork", count=3))
    assert listed_ids(own) == [box.id]

    assert len(box.fork(count=2)) == 2
    over_quota(node.api.request("POST", f"{box.path}/fork", {}))


def test_what_counts_is_the_size_that_was_asked_for(node):
    own = node.enrol(max_disk_mb=DISK_MB + 16)
    own.create()
    over_quota(own.try_create(disk_mb=17))
    own.create(disk_mb=16)
    assert holdings(own)["disk_mb"] == DISK_MB + 16


def test_creates_at_once_do_not_overshoot(node):
    own = node.enrol(max_sandboxes=3)
    with ThreadPoolExecutor(12) as threads:
        statuses = sorted(threads.map(lambda _: own.try_create().status, range(12)))
    assert statuses == [201] * 3 + [429] * 9


def test_a_retry_is_answered_at_the_quota(node):
    request = ("POST", "/v1/sandboxes", {}, {"Idempotency-Key": "key"})
    own = node.enrol(max_sandboxes=1)
    assert own.request(*request).ok(201) == own.request(*request).ok(201)


def test_failure_expiry_and_loss_give_everything_back(node):
    own = node.enrol(max_sandboxes=1)

    def has_nothing():
        return not any(amount for name, amount in holdings(own).items() if name != "requests")

    own.try_create(image="missing").refused(422, "image_unavailable")
    assert has_nothing()
    own.create(ttl_seconds=0.1)
    eventually(has_nothing)
    own.create()
    kill_machines(node)
    eventually(has_nothing)


def test_a_lowered_quota_takes_nothing_away(node):
    own = node.enrol()
    boxes = [own.create(), own.create()]
    node.enrol(own.name, max_sandboxes=1)

    assert [box.output("echo here") for box in boxes] == ["here\n"] * 2
    boxes[0].remove()
    over_quota(own.try_create())
    node.enrol(own.name, max_sandboxes=2)
    own.create()


def test_volumes_count_as_storage_by_their_size(node):
    own = node.enrol(max_storage_mb=48)
    try_volume(own, "first", 32).ok(201)
    assert "max_storage_mb of 48" in over_quota(try_volume(own, "second", 17))
    try_volume(own, "second", 16).ok(201)
    assert holdings(own)["storage_bytes"] == 48 * MIB

    over_quota(own.create().post("checkpoints"))
    own.delete("volumes", "first").ok(204)
    try_volume(own, "third", 32).ok(201)


@pytest.mark.parametrize("kind", ["checkpoints", "templates"])
def test_a_snapshot_that_does_not_fit_is_refused_and_leaves_nothing(node, kind):
    own = node.enrol()
    box = own.create()
    box.output("head -c 3M /dev/urandom >ballast")
    size = box.post(kind, name="first").ok(201)["size_bytes"]
    assert holdings(own)["storage_bytes"] == size >= 3 * MIB
    stored = stored_folders(node)

    for_two = math.ceil(2 * size / MIB)
    node.enrol(own.name, max_storage_mb=for_two - 1)
    assert "max_storage_mb" in over_quota(box.post(kind, name="second"))
    assert ([one["name"] for one in own.all(kind)], holdings(own)["storage_bytes"]) == (
        ["first"],
        size,
    )
    eventually(lambda: set(stored_folders(node)) <= set(stored))

    node.enrol(own.name, max_storage_mb=for_two)
    box.post(kind, name="second").ok(201)
    for name in ("first", "second"):
        own.delete(kind, name).ok(204)
    assert holdings(own)["storage_bytes"] == 0


def test_hibernation_trades_memory_for_storage_and_waking_needs_it_back(node):
    own = node.enrol(max_memory_mb=MICROVM["memory_mb"], max_storage_mb=0)
    sleeper = own.create(**MICROVM)
    over_quota(own.try_create())

    sleeper.hibernate()
    held = holdings(own)
    assert (held["sandboxes"], held["running"], held["memory_mb"]) == (1, 0, 0)
    assert held["storage_bytes"] > 0

    with own.create():
        assert "max_memory_mb" in over_quota(sleeper.try_exec("true"))
    assert sleeper.output("echo awake") == "awake\n"
    assert holdings(own)["storage_bytes"] == 0


def test_a_seconds_worth_of_requests_pass_and_then_no_more_than_the_rate(node, blue):
    own, rate = node.enrol(max_requests_per_second=5), 5
    start, passed = time.monotonic(), 0
    while (reply := own.request("GET", "/v1/sandboxes")).status == 200 and passed < 1000:
        passed += 1

    assert rate <= passed <= rate * (1 + time.monotonic() - start)
    assert "max_requests_per_second" in over_quota(reply)
    assert listed_ids(blue) == listed_ids(node.api) == []
    eventually(lambda: own.request("GET", "/v1/sandboxes").status == 200)


def test_a_sandboxes_token_draws_on_its_tenants_rate(node):
    own = node.enrol()
    box = own.create()
    inside = node.client(box.record["token"])
    node.enrol(own.name, max_requests_per_second=ONE_IN_A_LONG_WHILE)

    inside.request("GET", box.path).ok()
    over_quota(inside.request("GET", box.path))
    over_quota(own.request("GET", box.path))
    node.api.request("GET", box.path).ok()


def test_a_preview_draws_on_its_tenants_rate(node):
    own = node.enrol()
    box = own.create()
    visitor = preview(box, start_app(box))
    node.enrol(own.name, max_requests_per_second=ONE_IN_A_LONG_WHILE)

    assert [visitor.request("GET", "/").status for _ in range(2)] == [200, 429]


def test_the_list_of_tenants_has_quotas_and_holdings(node):
    quotas = SHARES | {"max_storage_mb": 7, "max_requests_per_second": 100}
    own = node.enrol(**quotas)
    own.create()

    listed = {one["name"]: one for one in node.api.all("tenants")}
    held = {"sandboxes": 1, "running": 1, "memory_mb": MEMORY_MB, "disk_mb": DISK_MB}
    assert listed.keys() == {"red", "blue", own.name}
    assert listed[own.name] == quotas | {
        "name": own.name,
        "holdings": held | {"storage_bytes": 0, "requests": 1},
    }
