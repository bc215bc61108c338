"""Lists, deletes by label, events and quotas, which take in every node."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from harness.api import Sandbox
from harness.cluster import QUOTA, QUOTA_MB
from harness.event_streams import Events
from harness.waiting import eventually

from cluster.support import ids, until_seen


def pages(cluster, query):
    """Each comes from the next node."""
    found, cursor = [], "0"
    while cursor:
        member = cluster.members[len(found) % 3]
        page = member.api.request("GET", f"/v1/sandboxes?{query}&cursor={cursor}").ok()
        assert "incomplete" not in page
        found.append([record["id"] for record in page["sandboxes"]])
        cursor = page.get("next_cursor")
    return found


def test_paging_gives_each_sandbox_once_and_a_label_deletes_everywhere(cluster, one, two, three):
    kept = three.api.create()
    made = [
        member.api.create(labels={"job": "a"}).id for member in (one, one, two, two, two, three)
    ]

    for limit, sizes in {1: [1] * 6, 2: [2, 2, 2], 4: [4, 2], 6: [6], 7: [6]}.items():
        found = pages(cluster, f"label=job=a&limit={limit}")
        assert [len(page) for page in found] == sizes
        assert sorted(one for page in found for one in page) == sorted(made)

    deleted = two.api.request("DELETE", "/v1/sandboxes?label=job=a").ok()
    assert (sorted(deleted["deleted"]), deleted.get("incomplete")) == (sorted(made), None)
    assert ids(one.api.all("sandboxes")) == [kept.id]


def test_one_stream_has_the_events_of_all_nodes(cluster, two):
    with Events(two.api) as everything, Events(two.as_tenant("bee")) as of_bee:
        for member in cluster.members:
            with member.api.create() as box:
                assert everything.take(1, "node") == [("created", box.id, member.name)]
            assert everything.take(1, "node") == [("deleted", box.id, member.name)]

        own = cluster.members[0].as_tenant("bee").create()
        assert of_bee.take(1, "node") == [("created", own.id, "one")]


def test_another_tenants_things_do_not_exist_on_any_node(cluster, one):
    ant = one.as_tenant("ant")
    box = ant.create(labels={"job": "a"})
    names = {
        "sandboxes": box.id,
        "checkpoints": box.checkpoint()["id"],
        "templates": box.promote("ready")["name"],
        "volumes": ant.create_volume("results", size_mb=16)["name"],
    }

    for member in cluster.members:
        bee = member.as_tenant("bee")
        for kind, name in names.items():
            member.as_tenant("ant").get(kind, name).ok()
            assert bee.all(kind) == []
            bee.get(kind, name).refused(404, "not_found")
            bee.delete(kind, name).refused(404, "not_found")
        Sandbox(bee, box.record).try_exec("true").refused(404, "not_found")
        bee.try_create(checkpoint=names["checkpoints"]).refused(404, "not_found")
        assert bee.request("DELETE", "/v1/sandboxes?label=job=a").ok()["deleted"] == []


def test_a_quota_counts_the_sandboxes_of_all_nodes(cluster, one, two):
    apis = [member.as_tenant("ant") for member in cluster.members]
    boxes = [apis[count % 3].create(memory_mb=64) for count in range(QUOTA)]
    for api in apis:
        assert "max_sandboxes" in api.try_create(memory_mb=64).refused(429, "quota_exceeded")
    (status,) = apis[1].all("tenants")
    assert status["holdings"]["sandboxes"] == QUOTA

    boxes[0].remove()
    assert apis[1].create(memory_mb=64).record["node"] == "two"


def test_a_quota_counts_the_memory_of_all_nodes(cluster):
    first, second, third = (member.as_tenant("bee") for member in cluster.members)
    large = first.create(memory_mb=QUOTA_MB - 1500)
    second.create(memory_mb=1200)
    for member in cluster.members:
        until_seen(member, lambda node: node["tenants"].get("bee", {}).get("memory_mb"), "two")

    assert "max_memory_mb" in third.try_create(memory_mb=301).refused(429, "quota_exceeded")
    assert third.create(memory_mb=300).record["node"] == "three"

    large.remove()
    second.create(memory_mb=QUOTA_MB - 1500)
    first.try_create(memory_mb=64).refused(429, "quota_exceeded")


@pytest.mark.parametrize("head_start", [0, QUOTA - 1])
def test_a_rush_on_all_nodes_stays_within_the_bound(cluster, one, head_start):
    """Only a node within its share can act on old news, and a head start leaves it no room to."""
    for _ in range(head_start):
        one.as_tenant("ant").create(memory_mb=64)
    for member in cluster.members:
        until_seen(member, lambda node: node["holdings"]["sandboxes"] == head_start, "one")

    apis = [member.as_tenant("ant") for member in cluster.members] * 6
    with ThreadPoolExecutor(len(apis)) as threads:
        statuses = list(threads.map(lambda api: api.try_create(memory_mb=64).status, apis))
    assert set(statuses) <= {201, 429}

    # Rivals for the last place may all step back, so the rest is taken one by one.
    eventually(lambda: apis[0].try_create(memory_mb=64).status == 429)
    overshoot = len(apis[0].all("sandboxes")) - QUOTA
    nodes = len(cluster.members)
    assert 0 <= overshoot <= (0 if head_start else (nodes - 2) * (QUOTA // nodes))
