"""Bodies, events and WebSockets flow as they come, whether or not the proxy reads them."""

import http.client
import queue
import random

import pytest
from harness.internet import API, OPEN, READ, echo_websocket
from harness.outbound import read_to_end
from harness.upgrades import receive
from harness.waiting import PATIENCE, eventually

LARGE = random.Random(1).randbytes(2 << 20)
WAYS = {
    "plain": ("plain", OPEN),
    "tunnelled": ("secure", OPEN),
    "intercepted": ("secure", READ),
    "with-secret": ("secure", API),
}


@pytest.fixture(params=WAYS)
def way(request, internet):
    kind, host = WAYS[request.param]
    return getattr(internet, kind), host


@pytest.fixture
def routes(way):
    return way[0].routes


@pytest.fixture
def client(outbound, way):
    return outbound.http(*way)


def test_a_large_body_goes_up_and_comes_back(client, routes):
    routes["/echo"] = lambda exchange: exchange.answer(200, exchange.read_body())
    pieces = (LARGE[at : at + 99_991] for at in range(0, len(LARGE), 99_991))
    for body in (LARGE, pieces):
        assert client.fetch("/echo", method="POST", body=body) == (200, LARGE)


def test_each_piece_of_a_request_can_be_answered_before_the_next(client, routes):
    def shout(exchange):
        exchange.begin_chunks()
        for piece in exchange.pieces():
            exchange.send_chunk(piece.upper())
        exchange.send_chunk(b"")

    routes["/shout"] = shout
    peer = client.sock
    response = client.begin("/shout", "POST", headers={"Transfer-Encoding": "chunked"})
    for word in (b"one", b"two", b"six"):
        peer.sendall(b"3\r\n%b\r\n" % word)
        assert response.read(3) == word.upper()
    peer.sendall(b"0\r\n\r\n")
    assert response.read() == b""


@pytest.mark.parametrize("framing", ["chunks", "close"])
def test_each_event_arrives_before_the_next_is_sent(client, routes, framing):
    news = queue.Queue()

    def send_events(exchange):
        field = ("Transfer-Encoding", "chunked") if framing == "chunks" else ("Connection", "close")
        exchange.begin(200, ("Content-Type", "text/event-stream"), field)
        send = exchange.send_chunk if framing == "chunks" else exchange.wfile.write
        while event := news.get(timeout=PATIENCE):
            send(event)
        send(b"")

        # Over TLS, only a close_notify tells the end of such a body from a break.
        if framing == "close" and exchange.server.tls:
            exchange.connection.unwrap()

    routes["/events"] = send_events
    response = client.begin("/events")
    for number in range(3):
        event = b"data: %d\n\n" % number
        news.put(event)
        assert response.read(len(event)) == event
    news.put(b"")
    assert response.read() == b""


def test_a_websocket_carries_messages_of_every_size(outbound, way, routes):
    routes["/socket"] = echo_websocket
    connection = outbound.websocket(*way, "/socket")
    for message in ["", "héllo", *(LARGE[:size] for size in (125, 126, 65535, 65536, 200_000))]:
        connection.send(message)
        assert receive(connection) == message

    connection.close(4000, "done")
    assert (connection.close_code, connection.close_reason) == (4000, "done")


def test_a_body_that_the_origin_cuts_short_does_not_look_whole(client, routes):
    def break_off(exchange):
        exchange.begin_chunks()
        exchange.send_chunk(b"half")
        exchange.close_connection = True

    routes["/half"] = break_off
    with pytest.raises(http.client.IncompleteRead) as failure:
        client.fetch("/half")
    assert failure.value.partial == b"half"


def test_a_client_that_leaves_an_endless_answer_frees_the_origin(client, routes):
    ended = []

    def flow(exchange):
        exchange.begin_chunks()
        try:
            while True:
                exchange.send_chunk(bytes(4096))
        finally:
            ended.append(True)

    routes["/flow"] = flow
    response = client.begin("/flow")
    assert response.read(4096) == bytes(4096)
    response.close()
    client.close()
    eventually(lambda: ended)


def test_answers_without_a_body_keep_the_connection_in_step(client, routes):
    routes["/empty"] = lambda exchange: exchange.begin(204)
    routes["/same"] = lambda exchange: exchange.begin(304, ("Content-Length", 5))
    assert client.fetch(method="HEAD") == (200, b"")
    assert client.fetch("/empty") == (204, b"")
    assert client.fetch("/same") == (304, b"")
    assert client.fetch() == (200, b"hello")


def test_pipelined_requests_are_answered_in_order(outbound, way, routes):
    routes["/*"] = lambda exchange: exchange.answer(200, f"<{exchange.path}>".encode())
    peer = outbound.to(*way)
    head = f"HTTP/1.1\r\nHost: {way[1]}\r\n"
    peer.sendall(f"GET /1 {head}\r\nGET /2 {head}Connection: close\r\n\r\n".encode())
    answers = read_to_end(peer)
    assert answers.index(b"</1>") < answers.index(b"</2>")


def test_a_client_that_expects_100_continue_gets_it(outbound, way):
    peer = outbound.to(*way)
    fields = f"Host: {way[1]}\r\nContent-Length: 4\r\nExpect: 100-continue\r\n"
    peer.sendall(f"PUT / HTTP/1.1\r\n{fields}\r\n".encode())
    with peer.makefile("rb") as reader:
        assert reader.readline().startswith(b"HTTP/1.1 100 ")
        http.client.parse_headers(reader)
        peer.sendall(b"body")
        assert reader.readline().startswith(b"HTTP/1.1 200 ")
    assert way[0].requests[0].body == b"body"
