"""The node, and the lives of its sandboxes."""

from datetime import UTC, datetime, timedelta

from harness.api import Sandbox
from harness.waiting import eventually
from sdk.results import column, holds, normal

RULE = {"host": "*.example.test", "ports": [443], "methods": ["GET"], "paths": ["/v1/*"]}


def test_the_node_is_described(sdk, both):
    sdk.call("getHealth")
    backends = {backend["name"]: backend for backend in both.call("getInfo")["backends"]}

    assert backends["namespace"]["capabilities"]["snapshots"] == "disk"
    assert backends["microvm"]["capabilities"]["snapshots"] == "memory"


def test_a_sandbox_is_made_as_asked_and_deleted(sdk, both, node, labels):
    spec = {"backend": "namespace", "image": "base", "labels": labels, "egress": {"allow": [RULE]}}
    unrecorded = {"min_isolation": "namespace", "disk_mb": 64, "wait_seconds": 1.5}
    made = sdk.call("createSandbox", **spec, **unrecorded, ttl_seconds=600, env={"WHO": "é =&"})
    box = Sandbox(node.api, made)

    assert holds(made, **spec, state="running", isolation="namespace")
    assert abs(made["expires_at"] - made["created_at"] - timedelta(minutes=10)).seconds < 60
    assert made.pop("token")
    assert made == both.call("getSandbox", box)
    assert box.output('echo "$WHO"') == "é =&\n"

    assert sdk.call("deleteSandbox", box) is None
    assert both.fail("getSandbox", box)["code"] == "not_found"
    assert both.fail("deleteSandbox", box)["code"] == "not_found"


def test_a_ttl_of_zero_is_not_the_default(sdk, node, labels):
    made = sdk.call("createSandbox", labels=labels, ttl_seconds=0)
    box = Sandbox(node.api, made)
    assert "expires_at" not in made
    assert box.current()["expires_at"] is None

    leased = sdk.call("setLease", box, ttl_seconds=120.5)
    assert leased == normal(box.current())
    assert timedelta(0) < leased["expires_at"] - datetime.now(UTC) < timedelta(seconds=121)

    assert "expires_at" not in sdk.call("setLease", box, ttl_seconds=0)


def test_an_expired_sandbox_has_its_own_code(sdk, both, own_box):
    sdk.call("setLease", own_box, ttl_seconds=0.01)
    eventually(lambda: own_box.api.request("GET", own_box.path).status == 410)
    assert both.fail("exec", own_box, command="true")["code"] == "sandbox_expired"


def test_sandboxes_are_listed_and_deleted_by_label(sdk, both, node, own_box, labels):
    awkward = labels | {"a b&c": "d=e+f %41#é"}
    chosen = node.api.create(labels=awkward)

    assert column(both.call("listSandboxes", labels=labels), "id") == [own_box.id, chosen.id]
    assert column(both.call("listSandboxes", labels=awkward), "id") == [chosen.id]
    assert sdk.call("deleteSandboxes", labels=awkward) == [chosen.id]
    assert both.call("listSandboxes", labels=awkward) is None

    assert sdk.fail("deleteSandboxes", labels={})["code"] == "invalid_argument"
    assert own_box.id in column(both.call("listSandboxes"), "id")


def test_a_key_of_the_callers_makes_one_sandbox(sdk, labels, name):
    first = sdk.call("createSandbox", labels=labels, idempotency_key=name)
    assert sdk.call("createSandbox", labels=labels, idempotency_key=name) == first

    error = sdk.fail("createSandbox", labels=labels, ttl_seconds=5, idempotency_key=name)
    assert error["code"] == "conflict"


def test_egress_is_set_and_tells_what_was_denied(sdk, both, own_box, relay):
    assert both.call("setEgress", own_box, allow=[RULE]) == {"allow": [RULE]}

    own_box.exec(["curl", "--silent", "--noproxy", "", relay.url])
    (denial,) = both.call("getEgress", own_box)["denied"]
    assert holds(denial, host="127.0.0.1", port=relay.port, count=1)

    assert "allow" not in sdk.call("setEgress", own_box)
    assert "nope" in both.fail("setEgress", own_box, secrets=["nope"])["message"]


def test_usage_is_reported(sdk, http, box):
    box.output("head -c 1M /dev/zero >filler; sync filler")
    usage = sdk.call("getUsage", box)

    assert usage.keys() - {"cpu_seconds"} == http.call("getUsage", box).keys() - {"cpu_seconds"}
    assert usage["disk_bytes"] >= 1 << 20


def test_refusals_keep_the_nodes_code_and_message(both, box):
    refusals = [
        ("invalid_argument", both.fail("createSandbox", cpus=1000)),
        ("image_unavailable", both.fail("createSandbox", image="nope")),
        ("unsupported", both.fail("createSandbox", backend="namespace", min_isolation="kvm")),
        ("unsupported", both.fail("hibernateSandbox", box)),
        ("not_found", both.fail("getCheckpoint", name="no/such? #é")),
        ("too_large", both.fail("exec", box, command="true", env={"BIG": "x" * 200_000})),
    ]
    for code, error in refusals:
        assert holds(error, code=code, retryable=False)
