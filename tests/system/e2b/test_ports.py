"""Servers in a sandbox, under the names that `get_host` gives."""

import pytest
from harness.upgrades import receive, websocket_at

from .nodes import DOMAIN, E2bNode
from .support import access, refusal, route_to, start_app, traffic


def visit(node, box, port, headers, path="/static/app.js"):
    return node.request("GET", path, headers={"Host": box.get_host(port)} | headers)


def test_a_port_is_reached_by_name_or_by_headers(node, box):
    port = start_app(box)
    assert box.get_host(port) == f"{port}-{box.sandbox_id}.{DOMAIN}"
    assert visit(node, box, port, traffic(box)).body == b"start()"

    echo = node.request("POST", "/echo", b"x" * 100_000, route_to(box, port) | access(box))
    assert (echo.status, echo.body) == (201, b"x" * 100_000)


def test_the_app_gets_its_own_paths_and_no_token(node, box):
    headers = traffic(box) | access(box) | {"Authorization": "Bearer the app's"}
    seen = visit(node, box, start_app(box), headers, "/v2/sandboxes?a=%20").ok(418)

    assert seen["target"] == "/v2/sandboxes?a=%20"
    assert seen["headers"]["authorization"] == "Bearer the app's"
    assert not {"x-access-token", "e2b-traffic-access-token"} & set(seen["headers"])


def test_a_websocket_passes(node, box):
    host = box.get_host(start_app(box))
    with websocket_at(node.port, host, "/socket", additional_headers=traffic(box)) as connection:
        assert receive(connection) == "hello"
        connection.send("again")
        assert receive(connection) == "again"


def test_a_port_needs_its_sandboxs_token(e2b, node, box):
    port, other = start_app(box), e2b.Sandbox.create()
    for headers in ({}, traffic(other), access(other), {"X-API-Key": node.key()}):
        refusal(visit(node, box, port, headers), 403)

    with pytest.raises(e2b.SandboxException, match=r"^403.*public_ports"):
        e2b.Sandbox.create(network={"allow_public_traffic": True})


def test_a_closed_port_is_told_from_a_sandbox_that_is_gone(node, box):
    assert "port is not open" in refusal(visit(node, box, 8000, traffic(box)), 502)
    box.kill()
    assert "was not found" in refusal(visit(node, box, 8000, traffic(box)), 502)


class TestWithPublicPorts:
    @pytest.fixture
    def node(self, site, home):
        with E2bNode(site, home, public_ports=True) as running:
            yield running

    def test_only_the_apps_of_those_who_do_not_decline_are_public(self, e2b, node, box):
        assert visit(node, box, start_app(box), {}).body == b"start()"
        refusal(visit(node, box, 49983, {}, "/files?path=app.py"), 401)
        refusal(visit(node, box, 49999, {}, "/contexts"), 403)

        private = e2b.Sandbox.create(network={"allow_public_traffic": False})
        port = start_app(private)
        refusal(visit(node, private, port, {}), 403)
        assert visit(node, private, port, traffic(private)).body == b"start()"

    def test_no_request_runs_code_on_a_contexts_own_port(self, node, notebook):
        context = notebook.create_code_context()
        notebook.run_code("x = 1", context=context)

        headers = {"Host": notebook.get_host(int(context.id.partition("-")[0]))}
        assert node.request("POST", "/", b'{"code": "x = 2"}\n', headers).status >= 400
        assert notebook.run_code("x", context=context).text == "1"
