"""New rules hold at once, for open connections too."""

import http.client

import pytest
from harness.egress import allowing, set_egress
from harness.internet import API, DENIED, OPEN, READ, TOKEN, echo_bytes, echo_websocket
from harness.origins import Listener
from harness.outbound import DOORS, read_exactly, read_to_end
from harness.upgrades import receive
from harness.waiting import eventually
from websockets.exceptions import ConnectionClosed


def assert_echoes(peer):
    peer.sendall(b"ping")
    assert read_exactly(peer, 4) == b"ping"


def test_a_host_can_be_allowed_and_denied_again(outbound, internet):
    for egress, status in [(allowing(), 403), (allowing(DENIED), 200), (allowing(), 403)]:
        set_egress(outbound.box, egress).ok()
        assert outbound.http(internet.plain, DENIED, "name").fetch()[0] == status


@pytest.mark.parametrize("door", DOORS)
def test_a_change_closes_the_tunnels_that_it_forbids_and_no_others(outbound, door):
    set_egress(outbound.box, allowing(OPEN, READ)).ok()
    with Listener(echo_bytes) as server:
        kept, dropped = (outbound.tcp(host, server.port, door) for host in (OPEN, READ))
        assert_echoes(kept)
        assert_echoes(dropped)

        set_egress(outbound.box, allowing({"host": OPEN, "ports": [server.port]})).ok()
        assert read_to_end(dropped) == b""
        eventually(lambda: len(server.open) == 1)
        assert_echoes(kept)


def test_a_change_of_paths_ends_only_the_answers_that_it_forbids(outbound, internet):
    def echo_pieces(exchange):
        exchange.begin_chunks()
        for piece in exchange.pieces():
            exchange.send_chunk(piece)

    internet.secure.routes["/*"] = echo_pieces
    chunked = {"method": "POST", "headers": {"Transfer-Encoding": "chunked"}}
    clients = [outbound.http(internet.secure, READ) for _ in range(2)]
    peer = clients[0].sock
    kept, dropped = clients[0].begin("/kept", **chunked), clients[1].begin("/dropped", **chunked)

    set_egress(outbound.box, allowing({"host": READ, "paths": ["/kept"]})).ok()
    with pytest.raises(http.client.IncompleteRead):
        dropped.read()
    peer.sendall(b"4\r\nping\r\n")
    assert kept.read(4) == b"ping"


def test_a_tunnel_is_closed_when_its_requests_must_be_read(outbound, internet):
    client = outbound.http(internet.secure, OPEN)
    assert client.fetch() == (200, b"hello")
    set_egress(outbound.box, allowing({"host": OPEN, "methods": ["GET"]})).ok()
    assert read_to_end(client.sock) == b""


def test_taking_a_secret_away_closes_the_websocket_that_it_opened(outbound, internet):
    internet.secure.routes["/socket"] = echo_websocket
    kept, dropped = (outbound.websocket(internet.secure, host, "/socket") for host in (READ, API))

    set_egress(outbound.box, allowing(READ, API)).ok()
    with pytest.raises(ConnectionClosed):
        receive(dropped)
    kept.send("ping")
    assert receive(kept) == "ping"


def test_a_connection_that_is_kept_loses_the_secret(outbound, internet):
    client = outbound.http(internet.secure, API)
    client.fetch()
    set_egress(outbound.box, allowing(API)).ok()
    client.fetch()
    sent = [request.headers["Authorization"] for request in internet.secure.requests]
    assert sent == [f"Bearer {TOKEN}", None]


def test_deleting_a_sandbox_closes_its_connections(node):
    with Listener(echo_bytes) as server:
        with node.api.create(egress=allowing(OPEN)) as box:
            box.output(f"exec 3<>/dev/tcp/{OPEN}/{server.port} || exit; sleep 3000 &")
            eventually(lambda: server.open)
        eventually(lambda: not server.open)
