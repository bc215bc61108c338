"""Watching and running a node: events, drain, pools, reload and metrics."""

import json

import pytest
from sdk.results import column, holds
from sdk.steps import add_fields, answer, stream

GAP = "these nodes did not answer: b, c"


@pytest.fixture
def restored(node, http):
    """Afterwards the node is as it was started."""
    yield node
    (node.home / "config.json").write_text(json.dumps(node.config))
    http.call("reloadConfig")
    http.call("undrainNode")
    http.call("setPools", pools=[])


def test_events_come_in_order_from_the_moment_of_asking(sdk, node, labels):
    events, error = sdk.follow(2, lambda: node.api.create(labels=labels).remove())

    assert (column(events, "type"), error) == (["created", "deleted"], None)
    assert column(column(events, "sandbox"), "labels") == [labels] * 2
    assert events[0]["time"] <= events[1]["time"]


def test_events_end_only_with_an_error(relayed, relay, box):
    event = {"type": "woken", "sandbox": box.current()}
    error = {"code": "no_capacity", "message": "it fell behind"}
    last = {"error": error | {"retryable": False}}
    relay.plan("followEvents", stream({}, event, {}, last), stream({}, event))

    events, ending = relayed.follow(9)
    assert (column(events, "type"), ending) == (["woken"], error)

    events, ending = relayed.follow(9)
    assert (column(events, "type"), ending["code"]) == (["woken"], "unreachable")
    assert len(relay.requests) == 2


def test_a_drained_node_names_what_remains_and_takes_no_more(sdk, restored, box, labels):
    assert box.id in sdk.call("drainNode")["remaining"]
    nodes = sdk.call("listNodes")
    (status,) = nodes["nodes"]
    assert holds(status, name=nodes["node"], draining=True) and status["holdings"]["running"] > 0
    restored.api.try_create(labels=labels).refused(503, "no_capacity")

    sdk.call("undrainNode")
    restored.api.try_create(labels=labels).ok(201)


def test_pools_are_replaced_and_can_be_none(sdk, both, restored):
    (pool,) = sdk.call("setPools", pools=[{"memory_mb": 96, "warm": 0}])
    assert holds(pool["shape"], backend="namespace", memory_mb=96)
    assert both.call("listPools") == [pool]

    more = sdk.call("setPools", pools=[{"memory_mb": 80}], keep_others=True)
    assert sorted(column(column(more, "shape"), "memory_mb")) == [80, 96]

    assert sdk.call("setPools", pools=[]) is None
    assert both.call("listPools") is None


def test_a_reload_names_what_needs_a_restart_and_refuses_a_bad_file(both, restored):
    file = restored.home / "config.json"
    plugins = restored.config["plugins"] | {"http": {"idle_seconds": 99}}
    file.write_text(json.dumps(restored.config | {"plugins": plugins}))
    assert both.call("reloadConfig") == {"needs_restart": ["plugins.http"]}

    file.write_text("{")
    assert both.fail("reloadConfig")["code"] == "invalid_argument"


def test_metrics_come_as_text(sdk):
    assert b"\ncloche_draining 0\n" in sdk.read("getMetrics")


@pytest.mark.parametrize("op", ["listSandboxes", "deleteSandboxes", "listVolumes"])
def test_an_incomplete_reply_is_an_error_that_holds_the_rest(
    relayed, relay, http, language, own_box, labels, name, op
):
    http.call("createVolume", name=name, size_mb=16)
    relay.plan(op, add_fields(incomplete=GAP))
    outcome = relayed.ask(op, **({} if op == "listVolumes" else {"labels": labels}))
    http.call("deleteVolume", name=name)

    assert outcome.error == {"code": "incomplete", "message": f"the reply is incomplete: {GAP}"}
    assert len(relay.requests) == 1
    if language != "cpp":
        assert (name if op == "listVolumes" else own_box.id) in str(outcome.result)


def test_a_gap_in_an_early_page_is_not_forgotten(relayed, relay, language, box):
    first = {"sandboxes": [], "next_cursor": "b:0", "incomplete": GAP}
    relay.plan("listSandboxes", answer(200, first), answer(200, {"sandboxes": [box.current()]}))
    outcome = relayed.ask("listSandboxes")

    assert outcome.error["code"] == "incomplete"
    if language != "cpp":
        assert column(outcome.result, "id") == [box.id]
