"""Each sandbox's limits on connections, the size of a head, and idle time."""

import json
import threading

import pytest
from egress.asking import fetch, fetch_later, knock
from egress.own_node import *  # noqa: F403
from harness.egress import allowing, reaching
from harness.origins import greet
from harness.waiting import PATIENCE, eventually

API = "api.example.test"
CONNECTIONS, HEAD_BYTES, IDLE_SECONDS = 3, 2048, 0.5

PRELUDE = """
import json, os, socket, sys, time, urllib.parse
host, port = sys.argv[1], int(sys.argv[2])
def connect(direct=True):
    proxy = urllib.parse.urlsplit(os.environ["http_proxy"])
    return socket.create_connection((host, port) if direct else (proxy.hostname, proxy.port), 30)
"""


@pytest.fixture(scope="module")
def node_options():
    return {"proxy": reaching(API, max_connections=CONNECTIONS, max_header_bytes=HEAD_BYTES)}


def run(box, origin, script):
    return json.loads(box.output(["python3", "-c", PRELUDE + script, API, str(origin.port)]))


def test_a_connection_over_the_limit_is_turned_away_until_one_ends(create, plain):
    release = threading.Event()
    plain.routes["/held"] = lambda exchange: release.wait(PATIENCE) and greet(exchange)
    box = create(API)
    try:
        for _ in range(CONNECTIONS):
            fetch_later(box, plain.url(API, "/held"))
        eventually(lambda: len(plain.requests) == CONNECTIONS)

        for options in ([], ["--noproxy", "*"]):
            answer = fetch(box, plain.url(API), *options)
            assert (answer.status, "max_connections" in answer.text) == (503, True), answer
        assert knock(box, plain.port, [API]) == {API: [503, 503, 502]}
        assert len(plain.connections) == CONNECTIONS

        assert fetch(create(API), plain.url(API)).status == 200
    finally:
        release.set()
    eventually(lambda: fetch(box, plain.url(API)).status == 200)


def test_connections_that_have_ended_do_not_count(create, plain):
    box = create(API)
    for _ in range(2 * CONNECTIONS):
        assert fetch(box, plain.url(API)).status == 200
        assert fetch(box, plain.url("127.0.0.1")).denied()


@pytest.mark.parametrize(("size", "status"), [(HEAD_BYTES, 200), (HEAD_BYTES + 1, 431)])
def test_a_requests_head_may_be_at_the_limit_and_no_larger(create, plain, size, status):
    script = f"""
head = f"GET http://{{host}}:{{port}}/ HTTP/1.1\\r\\nFiller: ".ljust({size - 4}, "x")
peer = connect(direct=False)
peer.sendall(head.encode() + b"\\r\\n\\r\\n")
print(int(peer.makefile("rb").readline().split()[1]))
"""
    assert run(create(API), plain, script) == status
    assert len(plain.requests) == (status == 200)


def test_a_responses_head_over_the_limit_is_the_origins_fault(create, plain):
    plain.routes["/"] = lambda exchange: exchange.answer(200, b"", ("Filler", "x" * HEAD_BYTES))
    assert fetch(create(API), plain.url(API)).status == 502


def test_only_a_connection_that_is_idle_is_closed(start_node, plain):
    node = start_node(reaching(API, idle_seconds=IDLE_SECONDS))
    script = f"""
def lifetime(peer, opening):
    began = time.monotonic()
    peer.sendall(opening)
    while peer.recv(4096):
        pass
    return time.monotonic() - began

busy = connect()
busy.sendall(b"POST / HTTP/1.1\\r\\nContent-Length: 10\\r\\n\\r\\n")
for _ in range(10):
    time.sleep({IDLE_SECONDS / 5})
    busy.sendall(b"x")
print(json.dumps([
    busy.recv(12).decode(),
    lifetime(connect(), b"a tunnel"),
    lifetime(connect(direct=False), b"GET http://"),
]))
"""
    status, *lifetimes = run(node.api.create(egress=allowing(API)), plain, script)
    assert status == "HTTP/1.1 200"
    assert all(0.9 * IDLE_SECONDS < seconds < 20 * IDLE_SECONDS for seconds in lifetimes), lifetimes
