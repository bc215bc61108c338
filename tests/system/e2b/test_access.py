"""Keys, tokens and tenants."""

import pytest

from .support import INTERPRETER_PORT, access, listed_ids, output, refusal, route_to, traffic

CALLS = [
    ("GET", "", None),
    ("DELETE", "", None),
    ("POST", "/timeout", {"timeout": 1}),
    ("POST", "/pause", {}),
    ("POST", "/resume", {}),
    ("POST", "/connect", {"timeout": 1}),
    ("POST", "/fork", {}),
    ("POST", "/snapshots", {}),
    ("PUT", "/network", {}),
    ("GET", "/metrics", None),
]


def test_a_key_is_a_token_in_any_of_its_forms(e2b, node, box):
    token = node.tokens["alice"]
    for key in (token, f"e2b_{token}", f"e2b_{token.encode().hex()}", node.api.token):
        assert listed_ids(e2b.Sandbox.list(api_key=key)) == [box.sandbox_id]


@pytest.mark.parametrize("key", ["wrong", "e2b_", "e2b_" + "0" * 32, "e2b_0"])
def test_a_wrong_key_is_refused(e2b, node, box, key):
    for call in (e2b.Sandbox.create, box.kill, box.get_info, e2b.Sandbox.list().next_items):
        with pytest.raises(e2b.AuthenticationException):
            call(api_key=key)
    assert len(node.api.all("sandboxes")) == 1


def test_a_missing_key_is_refused(node):
    refusal(node.request("POST", "/v2/sandboxes", {"templateID": "base"}), 401)


@pytest.mark.parametrize(("method", "tail", "body"), CALLS)
def test_another_tenants_sandbox_is_one_that_does_not_exist(node, box, method, tail, body):
    def message(sandbox_id):
        headers = {"X-API-Key": node.key("bob")}
        reply = node.request(method, f"/sandboxes/{sandbox_id}{tail}", body, headers)
        return refusal(reply, 404).replace(sandbox_id, "ID")

    assert message(box.sandbox_id) == message("a" * len(box.sandbox_id))
    assert box.is_running()


def test_another_tenant_finds_no_sandbox_or_snapshot(e2b, node, box):
    bob = {"api_key": node.key("bob")}
    assert listed_ids(e2b.Sandbox.list(**bob)) == []

    for snapshot in (box.create_snapshot(), box.create_snapshot("alices")):
        assert e2b.Sandbox.list_snapshots(**bob).next_items() == []
        assert e2b.Sandbox.delete_snapshot(snapshot.snapshot_id, **bob) is False
        with pytest.raises(e2b.SandboxException, match=r"^404"):
            e2b.Sandbox.create(snapshot.snapshot_id, **bob)
        assert e2b.Sandbox.delete_snapshot(snapshot.snapshot_id) is True


def test_a_quota_holds(e2b, node):
    box = e2b.Sandbox.create(api_key=node.key("carol"))
    for call in (e2b.Sandbox.create, box.fork):
        with pytest.raises(e2b.RateLimitException):
            call(api_key=node.key("carol"), retries=0)


@pytest.mark.parametrize(
    ("method", "path", "port", "body"),
    [
        ("GET", "/health", 49983, None),
        ("GET", "/files?path=/etc/passwd", 49983, None),
        ("POST", "/files?path=new", 49983, b"text"),
        ("POST", "/process.Process/List", 49983, {}),
        ("POST", "/filesystem.Filesystem/Stat", 49983, {"path": "/"}),
        ("POST", "/execute", INTERPRETER_PORT, {"code": "1"}),
    ],
)
def test_work_in_a_sandbox_needs_its_own_token(e2b, node, box, method, path, port, body):
    def status(headers):
        usual = route_to(box, port) | {"Content-Type": "application/json"}
        return node.request(method, path, body, usual | headers).status

    for headers in ({}, traffic(box), {"X-Access-Token": box.traffic_access_token}):
        assert status(headers) == 401
    assert status(access(e2b.Sandbox.create())) == 403
    assert status({"X-Access-Token": node.tokens["bob"]}) == 502
    assert status(access(box)) in (200, 204)


def test_contexts_need_the_traffic_token(e2b, node, box):
    def contexts(headers):
        return node.request("GET", "/contexts", headers=route_to(box, INTERPRETER_PORT) | headers)

    for headers in ({}, traffic(e2b.Sandbox.create())):
        refusal(contexts(headers), 403)
    assert contexts(traffic(box)).ok() == contexts(access(box)).ok()


def test_a_sandboxs_token_is_no_key(e2b, node, box):
    other = e2b.Sandbox.create()
    for call in (e2b.Sandbox.create, other.kill, other.connect):
        with pytest.raises(e2b.SandboxException, match=r"^403"):
            call(api_key=access(box)["X-Access-Token"])
    assert output(other, "echo alive") == "alive\n"


def test_a_watcher_is_its_own_sandboxs(e2b, node, box):
    def call(caller, method, body):
        headers = route_to(caller) | access(caller) | {"Content-Type": "application/json"}
        return node.request("POST", f"/filesystem.Filesystem/{method}", body, headers)

    watcher, other = call(box, "CreateWatcher", {"path": "/tmp"}).ok(), e2b.Sandbox.create()
    for method in ("GetWatcherEvents", "RemoveWatcher"):
        assert call(other, method, watcher).ok(404)["code"] == "not_found"
        call(box, method, watcher).ok()
