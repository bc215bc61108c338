"""The node's figures: for Prometheus, and in `cloche top`."""

import json
import re
from contextlib import closing

import pytest
from cli.screen import HOST_PROMPT, Screen
from cli.support import Cli
from harness.probes import MIB
from harness.waiting import PATIENCE, eventually
from service.observing import Scrape, complaints
from service.support import MEMORY_MB, printed


@pytest.fixture
def pooled(node):
    node.config["plugins"]["pool"]["pools"] = [{"warm": 1}]
    node.reload(limits={"max_memory_mb": 1024})
    eventually(lambda: node.stock() == [(1, 1)])


def row_of(name, table):
    (row,) = (line for line in table.splitlines() if line.startswith(f"{name} "))
    return re.split(r"  +", row.strip())


def test_promtool_accepts_the_metrics_of_a_node_at_work(node, red, pooled, promtool):
    with red.create() as box:
        box.output("true")
        box.checkpoint()
    red.get("sandboxes", "absent").refused(404, "not_found")

    assert node.api.request("GET", "/metrics").headers["Content-Type"].startswith("text/plain")
    text = Scrape(node.api).text
    assert complaints(promtool, text) == ""
    assert complaints(promtool, text + b'broken{a="b} 1\n') != ""


def test_operations_and_events_are_counted_by_tenant_and_outcome(node):
    own = node.enrol(max_sandboxes=1)
    with own.create() as box:
        for _ in range(3):
            box.output("true")
        own.try_create().refused(429, "quota_exceeded")

    metrics = Scrape(node.api)
    operations = metrics.series("operations_total", tenant=own.name)
    assert {(labels["operation"], labels["outcome"]): count for labels, count in operations} == {
        ("sandboxes.create", "ok"): 1,
        ("sandboxes.create", "quota_exceeded"): 1,
        ("commands.exec", "ok"): 3,
        ("sandboxes.remove", "ok"): 1,
    }
    events = metrics.series("sandbox_events_total", tenant=own.name)
    assert {labels["type"]: count for labels, count in events} == {"created": 1, "deleted": 1}


def test_a_slow_operation_lands_in_the_buckets_above_its_time(node, red):
    box = red.create()
    box.output("true")
    before = Scrape(node.api)
    box.output("sleep 0.3")
    after = Scrape(node.api)

    def growth(part, **labels):
        name = f"operation_duration_seconds_{part}"
        old, new = (one.value(name, operation="commands.exec", **labels) for one in (before, after))
        return new - old

    assert [growth("bucket", le="0.25"), growth("bucket", le="+Inf"), growth("count")] == [0, 1, 1]
    assert 0.3 <= growth("sum") < 60


def test_gauges_show_what_is_held_now(node, red, pooled):
    red.create()
    red.create_volume("data", size_mb=16)
    eventually(lambda: node.stock() == [(1, 1)])

    metrics = Scrape(node.api)
    assert metrics.value("sandboxes", state="running") == 1
    assert metrics.value("sandboxes", state="asleep") == 0
    assert metrics.value("memory_reserved_bytes") == MEMORY_MB * MIB
    assert metrics.value("memory_limit_bytes") == 1024 * MIB
    assert metrics.value("pool_warm", backend="namespace", memory_mb=str(MEMORY_MB)) == 1
    assert metrics.value("pool_hits_total") == node.pools()[0]["hits"] > 0
    for name, held in {
        "sandboxes": 1,
        "memory_bytes": 128 * MIB,
        "storage_bytes": 16 * MIB,
    }.items():
        assert metrics.value(f"tenant_{name}", tenant="red") == held
        assert metrics.value(f"tenant_{name}", tenant="blue") == 0

    node.dismiss("blue")
    assert Scrape(node.api).series("tenant_sandboxes", tenant="blue") == []


def test_gauges_show_a_drain_and_its_queue(node):
    def readings():
        metrics = Scrape(node.api)
        return metrics.value("draining"), metrics.value("creates_queued")

    node.api.request("POST", "/v1/drain").ok()
    with closing(node.api.connect()) as waiter:
        body = json.dumps({"wait_seconds": PATIENCE})
        waiter.request("POST", "/v1/sandboxes", body, node.api.headers())
        eventually(lambda: readings() == (1, 1))
        node.api.request("DELETE", "/v1/drain").ok(204)
        assert waiter.getresponse().status == 201
    assert readings() == (0, 0)


def test_top_shows_the_node_its_pools_and_its_tenants(node, pooled):
    node.enrol("red", max_sandboxes=4).create()
    table = printed(node.cli("top", "--once"))

    assert re.search(r"serving +1 / 1024 +0 +128.* / 1.* +0", table)
    assert re.search(r"namespace +base +1 +128", table)
    assert (row_of("red", table)[1], row_of("blue", table)[1]) == ("1 / 4", "0")

    report = json.loads(printed(node.cli("top", "--json")))
    assert [one["holdings"]["running"] for one in report["nodes"]] == [1]
    assert [one["name"] for one in report["tenants"]] == ["blue", "red"]


def test_top_shows_a_tenant_only_itself(node, red):
    heading, row = printed(node.cli_as(red, "top")).splitlines()
    assert (heading.split()[0], row.split()[0]) == ("TENANT", "red")


def test_top_keeps_a_terminal_up_to_date_until_it_is_interrupted(node, site, home, red):
    with Screen(Cli(site, home, node.client_env())) as screen:
        screen.type("cloche top --interval 0.1\n")
        screen.wait_for(r"^red +0 ")
        red.create()
        screen.wait_for(r"^red +1 ")
        screen.press("C-c")
        screen.wait_for(HOST_PROMPT)
