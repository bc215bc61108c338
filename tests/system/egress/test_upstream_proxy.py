"""A node behind a corporate proxy."""

import base64
import http.client
import select
import socket

import pytest
from egress.asking import fetch
from harness.egress import BACKENDS, allowing, egress_node, reaching
from harness.origins import Listener, Origin

API, OPEN, SHUT = "api.example.test", "open.example.test", "shut.example.test"


class CorporateProxy(Listener):
    """Takes only CONNECT, and whatever the host, dials only the ports in `ports` on loopback."""

    def __init__(self, *ports):
        super().__init__(self.tunnel)
        self.ports = ports
        self.targets = []
        self.authorization = None  # What it insists on.
        self.url = f"http://127.0.0.1:{self.port}"

    def tunnel(self, client):
        with client.makefile("rb", buffering=0) as reader:
            method, target, _ = reader.readline().decode().split()
            fields = http.client.parse_headers(reader)
        self.targets.append(target)

        port = int(target.rpartition(":")[2]) if method == "CONNECT" else None
        if fields["Proxy-Authorization"] != self.authorization:
            client.sendall(b"HTTP/1.1 407 Who is it\r\nContent-Length: 0\r\n\r\n")
        elif port not in self.ports:
            client.sendall(b"HTTP/1.1 403 Not there\r\nContent-Length: 0\r\n\r\n")
        else:
            with socket.create_connection(("127.0.0.1", port)) as origin:
                client.sendall(b"HTTP/1.0 200 Through\r\n\r\n")
                relay({client: origin, origin: client})


def relay(partners):
    while True:
        for source in select.select(partners, [], [])[0]:
            if not (piece := source.recv(65536)):
                return
            partners[source].sendall(piece)


@pytest.fixture
def origin(authority):
    with Origin(authority.issue(API, OPEN, SHUT)) as running:
        yield running


@pytest.fixture
def corporate(origin):
    with CorporateProxy(origin.port) as running:
        yield running


@pytest.fixture
def behind(start_node, authority, origin, corporate):
    """Gives a sandbox that may reach OPEN, and API with a secret."""

    def start(backend="namespace", **settings):
        secret = {"provider": "secrets-env", "key": "KEY", "hosts": [API], "ports": [origin.port]}
        proxy = reaching(API, OPEN, SHUT, authority=authority, secrets={"api": secret})
        proxy |= {"upstream_proxy": corporate.url, **settings}
        node = start_node(proxy, backend=backend, env={"KEY": "k3y"})
        return node.api.create(egress=allowing(OPEN, secrets=["api"]))

    return start


@pytest.mark.parametrize("backend", BACKENDS)
def test_it_gets_the_checked_address_and_policy_and_secrets_apply(
    behind, origin, corporate, backend
):
    box = behind(backend)
    assert [fetch(box, origin.url(host)).status for host in (SHUT, OPEN, API)] == [403, 200, 200]
    assert [request.headers["Authorization"] for request in origin.requests] == [None, "Bearer k3y"]
    assert corporate.targets == [f"127.0.0.1:{origin.port}"] * 2


def test_the_guard_applies_before_it_is_asked(behind, origin, corporate):
    assert "allow_private" in fetch(behind(allow_private=[]), origin.url(OPEN)).denied()
    assert corporate.connections == []


def test_with_upstream_resolves_it_gets_names_and_addresses_are_still_guarded(
    behind, origin, corporate
):
    box = behind(upstream_resolves=True, allow_private=[])
    assert [fetch(box, origin.url(host)).status for host in (SHUT, OPEN, API)] == [403, 200, 200]

    box = box.api.create(egress=allowing("127.0.0.1"))
    assert "allow_private" in fetch(box, origin.url("127.0.0.1")).denied()
    assert corporate.targets == [f"{host}:{origin.port}" for host in (OPEN, API)]


def test_it_gets_its_credentials_and_no_one_else_does(behind, origin, corporate):
    box = behind(upstream_proxy=corporate.url.replace("//", "//staff:p%40ss%3Aword@"))
    corporate.authorization = "Basic " + base64.b64encode(b"staff:p@ss:word").decode()
    assert fetch(box, origin.url(API), "-H", "Proxy-Authorization: mine").status == 200
    assert "Proxy-Authorization" not in origin.requests[0].headers

    corporate.authorization = "Basic changed"
    answer = fetch(box, origin.url(OPEN))
    assert (answer.status, "upstream proxy" in answer.text) == (502, True)
    assert "407" in answer.text
    assert "staff" not in answer.text + box.output(["env"])


def test_when_it_refuses_the_node_does_not_go_round_it(behind, origin, corporate):
    corporate.ports = ()
    box = behind()
    assert [fetch(box, origin.url(host)).status for host in (OPEN, API)] == [502, 502]
    assert origin.connections == []


def test_the_nodes_variables_are_the_default(site, home, authority, origin, corporate):
    env = {"https_proxy": corporate.url, "no_proxy": f"other.test, .{API}"}
    node = egress_node(site, home, reaching(API, OPEN, authority=authority), env=env)
    for setting in ("upstream_proxy", "no_proxy"):
        del node.config["plugins"]["egress-proxy"][setting]

    with node:
        box = node.api.create(egress=allowing(API, OPEN))
        assert (fetch(box, origin.url(API)).status, corporate.targets) == (200, [])
        assert (fetch(box, origin.url(OPEN)).status, len(corporate.targets)) == (200, 1)
