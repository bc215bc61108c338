"""An allowed host is reached as a proxy's client, over SOCKS, or simply by its name."""

import socket
from concurrent.futures import ThreadPoolExecutor

import pytest
from harness.internet import API, OPEN, READ, TOKEN, echo_bytes
from harness.origins import Listener
from harness.outbound import DOORS, PROXY, read_exactly, read_to_end
from harness.processes import start

CURL_OPTIONS = {
    "variables": [],
    "connect": ["--proxytunnel"],
    "socks": ["--socks5-hostname", "{}:{}".format(*PROXY)],
    "socks-with-own-lookup": ["--socks5", "{}:{}".format(*PROXY)],
    "name": ["--noproxy", "*"],
}

OWN_SERVER = """
import select, socket
servers = [socket.create_server(("0.0.0.0", port)) for port in (80, 443)]
print("listening", flush=True)
while True:
    for server in select.select(servers, [], [])[0]:
        with server.accept()[0] as peer:
            peer.sendall(b"own %d" % server.getsockname()[1])
"""


@pytest.mark.parametrize("way", CURL_OPTIONS)
def test_curl_reaches_plain_tunnelled_and_intercepted_hosts(box, internet, way):
    urls = [internet.plain.url(OPEN), internet.secure.url(OPEN), internet.secure.url(API)]
    assert box.output(["curl", "-sS", "--fail", *CURL_OPTIONS[way], *urls]) == "hello" * 3
    sent = [request.headers["Authorization"] for request in internet.secure.requests]
    assert sent == [None, f"Bearer {TOKEN}"]


def test_a_proxied_request_arrives_as_if_it_were_direct(outbound, internet):
    target = "/a%20b/c?x=1&y=%2F"
    headers = {"X-Mine": "kept", "Proxy-Connection": "keep-alive", "Proxy-Authorization": "Basic x"}
    client = outbound.http(internet.plain, OPEN, "proxy")
    client.fetch(internet.plain.url(OPEN, target), method="PATCH", body=b"body", headers=headers)

    (request,) = internet.plain.requests
    assert (request.method, request.target, request.body) == ("PATCH", target, b"body")
    assert request.headers.get_all("Host") == [f"{OPEN}:{internet.plain.port}"]
    assert request.headers["X-Mine"] == "kept"
    assert not [name for name in request.headers if name.lower().startswith("proxy-")]


@pytest.mark.parametrize("door", DOORS)
def test_raw_tcp_carries_every_byte_and_a_half_close(outbound, door):
    def answer_at_the_end(peer):
        peer.sendall(read_to_end(peer)[::-1])

    message = bytes(range(256)) * 1000
    with Listener(answer_at_the_end) as server:
        peer = outbound.tcp(OPEN, server.port, door)
        peer.sendall(message)
        peer.shutdown(socket.SHUT_WR)
        assert read_to_end(peer) == message[::-1]


@pytest.mark.parametrize("door", DOORS)
def test_a_server_may_speak_first(outbound, door):
    def greet_and_echo(peer):
        peer.sendall(b"220 ready\r\n")
        echo_bytes(peer)

    with Listener(greet_and_echo) as server:
        peer = outbound.tcp(OPEN, server.port, door)
        assert read_exactly(peer, 11) == b"220 ready\r\n"
        peer.sendall(b"QUIT\r\n")
        assert read_exactly(peer, 6) == b"QUIT\r\n"


@pytest.mark.parametrize("opening", [b"PING\r\n", b"GET key\r\n", b"PING", b"Q", b"GET key\0"])
def test_an_opening_that_resembles_http_is_carried_all_the_same(outbound, opening):
    with Listener(echo_bytes) as server:
        peer = outbound.tcp(OPEN, server.port, "name")
        peer.settimeout(10)
        peer.sendall(opening)
        assert read_exactly(peer, len(opening)) == opening


def test_bytes_that_come_with_a_connect_are_not_lost(outbound):
    with Listener(echo_bytes) as server:
        peer = outbound.dial(*PROXY)
        peer.sendall(f"CONNECT {OPEN}:{server.port} HTTP/1.1\r\n\r\nearly".encode())
        peer.shutdown(socket.SHUT_WR)
        assert read_to_end(peer).endswith(b"\r\n\r\nearly")


def test_a_host_that_is_allowed_by_path_takes_no_raw_tcp(outbound):
    with Listener(echo_bytes) as server:
        peer = outbound.tcp(READ, server.port)
        peer.sendall(b"\0\1binary")
        assert read_to_end(peer) == b""
        assert not server.connections


def test_a_port_where_nothing_listens_is_a_bad_gateway(outbound):
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        _, head = outbound.ask_by_connect(OPEN, reserved.getsockname()[1])
    assert head.startswith("HTTP/1.1 502 ")
    assert OPEN in head and "refused" in head


def test_many_connections_at_once_are_kept_apart(outbound):
    count = 24

    def converse(number):
        peer = outbound.tcp(OPEN, server.port, DOORS[number % len(DOORS)])
        peer.sendall(b"%04d" % number)
        return int(read_exactly(peer, 4))

    with Listener(echo_bytes) as server, ThreadPoolExecutor(count) as threads:
        assert list(threads.map(converse, range(count))) == list(range(count))


def test_a_workload_can_listen_on_ports_80_and_443(outbound):
    server = start(outbound.box, ["python3", "-S", "-c", OWN_SERVER])
    assert server.first_line() == "listening"

    for port in (80, 443):
        for host in ("localhost", outbound.box.id):
            assert read_to_end(outbound.dial(host, port)) == b"own %d" % port

    # The same port of an outside name is still led out, where no rule allows this one.
    peer = outbound.dial("elsewhere.example.test", 80)
    peer.sendall(b"GET / HTTP/1.1\r\nHost: elsewhere.example.test\r\n\r\n")
    assert read_to_end(peer).startswith(b"HTTP/1.1 403 ")
    server.remove()
