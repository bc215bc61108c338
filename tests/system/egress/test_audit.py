"""One line for each decision, and a sandbox's own list of denials."""

import json
from datetime import UTC, datetime

import pytest
from egress.asking import audited, fetch, knock
from egress.own_node import *  # noqa: F403
from harness.egress import allowing, audit_text, reaching
from harness.origins import Listener, Origin
from harness.waiting import eventually

API, SHUT = "api.example.test", "shut.example.test"


@pytest.fixture(scope="module")
def bound(certificate):
    with Origin(certificate) as origin:
        yield origin


@pytest.fixture(scope="module")
def node_options(authority, bound):
    secret = {"provider": "secrets-env", "key": "KEY", "hosts": [API], "ports": [bound.port]}
    proxy = reaching(API, SHUT, authority=authority, secrets={"api": secret})
    return {"proxy": proxy, "env": {"KEY": "unlogged-value"}}


def test_a_request_with_a_secret(node, create, bound):
    box = create(secrets=["api"])
    fetch(box, bound.url(API, "/v1/a?key=unlogged-query"), "--data", "x" * 1000)
    request, connection = audited(node, box, 2)

    age = datetime.now(UTC) - datetime.fromisoformat(request["time"])
    assert 0 <= age.total_seconds() < 60
    assert request == {
        **{"version": 1, "time": request["time"], "sandbox": box.id},
        **{"host": API, "port": bound.port, "method": "POST", "path": "/v1/a"},
        **{"verdict": "allow", "rule": f"allowlist: {API}:{bound.port}", "secret": "api"},
        **{"status": 200, "bytes_sent": 1000, "bytes_received": len("hello")},
    }
    assert (connection["verdict"], connection["inspected"]) == ("allow", True)
    assert "unlogged" not in audit_text(node)


def test_a_tunnel_counts_its_bytes(node, create):
    def serve(peer):
        peer.sendall(b"y" * 70_000)
        while peer.recv(4096):
            pass

    box = create("*.example.test")
    with Listener(serve) as origin:
        script = f"exec 3<>/dev/tcp/{API}/{origin.port}; head -c 70000 <&3 >got; echo 1234 >&3"
        box.output(["bash", "-ec", script])
        (line,) = audited(node, box)

    assert (line["verdict"], line["rule"]) == ("allow", "allowlist: *.example.test")
    assert (line["bytes_sent"], line["bytes_received"]) == (5, 70_000)
    assert "method" not in line


def test_a_denial_at_each_door(node, create, plain):
    box = create(API)
    knock(box, plain.port, [SHUT.upper()])
    facts = [(line["host"], line["verdict"], line["rule"]) for line in audited(node, box, 3)]
    assert facts == [(SHUT, "deny", "no rule allows it")] * 3

    denial = {"host": SHUT, "port": plain.port, "reason": "no rule allows it"}
    assert box.query("egress").ok()["denied"] == [denial | {"count": 3, "unlisted": True}]
    assert create().query("egress").ok().get("denied", []) == []


def test_a_path_that_tries_to_climb_out_of_its_rule(node, create, plain):
    box = create({"host": API, "paths": ["/v1/*"]})
    assert fetch(box, plain.url(API, "/v1/../admin")).status == 400
    (line,) = audited(node, box)
    assert (line["host"], line["verdict"]) == (API, "deny")


def test_an_origin_that_hangs_up_was_allowed_and_has_an_error(node, create):
    box = create(API)
    with Listener(lambda peer: None) as origin:
        assert fetch(box, f"http://{API}:{origin.port}/").status == 502
    (line,) = audited(node, box)
    assert (line["verdict"], bool(line["error"])) == ("allow", True)


def test_no_path_breaks_or_bloats_a_line(node, create, plain):
    box = create()
    for path in ('/"},{\\', "/" + "é" * 5000):
        fetch(box, plain.url(API), "--request-target", plain.url(API, path))
    quoted, long = audited(node, box, 2)
    assert quoted["path"] == '/"},{\\'
    assert len(long["path"]) <= 1024


def test_the_list_of_denials_is_bounded_and_the_log_is_not(node, create, plain):
    box = create()
    hosts = [f"{number}.example.test" for number in range(101)]
    knock(box, plain.port, hosts, ["connect"])
    assert [denial["host"] for denial in box.query("egress").ok()["denied"]] == hosts[:100]
    assert [line["host"] for line in audited(node, box, 101)] == hosts


def test_the_log_can_be_put_elsewhere_and_comes_back_if_removed(start_node, plain):
    node = start_node(reaching(API, audit_log="logs/egress.jsonl"))
    log, box = node.home / "logs/egress.jsonl", node.api.create(egress=allowing(API))
    log.unlink()

    fetch(box, plain.url(API))
    text = eventually(lambda: log.exists() and log.read_text())
    assert json.loads(text)["sandbox"] == box.id
    assert audit_text(node) == ""
