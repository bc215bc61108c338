"""`cloche port` and `cloche preview`."""

import http.client
import os
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from datetime import datetime
from urllib.parse import urlsplit

import pytest
from cli.support import on_each_backend
from harness.waiting import PATIENCE, eventually

# It answers only once the client has finished sending.
REVERSING_SERVER = """
import socket
listener = socket.create_server(("127.0.0.1", 7000))
print("listening", flush=True)
while True:
    with listener.accept()[0] as peer:
        peer.sendall(peer.makefile("rb").read()[::-1])
"""


def serve(client, box, *arguments):
    server = client.output("process", "start", box.id, "--", "python3", "-u", *arguments).strip()
    eventually(lambda: client.output("process", "logs", box.id, server))


@contextmanager
def forwarding(client, box, ports):
    with client.job("port", box.id, ports) as process:
        host, _, port = process.stdout.readline().decode().partition(":")
        assert host == "127.0.0.1", host
        yield process, (host, int(port))


def exchange(address, request):
    with socket.create_connection(address, PATIENCE) as connection:
        connection.sendall(request)
        connection.shutdown(socket.SHUT_WR)
        return connection.makefile("rb").read()


@on_each_backend
def test_port_carries_several_connections_and_their_half_closes(client, box):
    serve(client, box, "-c", REVERSING_SERVER)
    requests = [os.urandom(200000) for _ in range(4)]
    with forwarding(client, box, "0:7000") as (_, address), ThreadPoolExecutor() as threads:
        replies = list(threads.map(lambda request: exchange(address, request), requests))
    assert replies == [request[::-1] for request in requests]


def test_port_reports_a_refused_connection_and_goes_on(client, box):
    with forwarding(client, box, "0:7000") as (process, address):
        assert exchange(address, b"") == b""
        assert b"7000" in process.stderr.readline()

        serve(client, box, "-c", REVERSING_SERVER)
        assert exchange(address, b"abc") == b"cba"


def test_port_ends_once_its_sandbox_is_gone(client, box):
    with forwarding(client, box, "0:7000") as (process, address):
        client.output("rm", box.id)
        socket.create_connection(address).close()
        assert process.wait(10) == 1
        assert box.id.encode() in process.stderr.read()


def test_port_names_a_local_port_that_is_taken(client, box):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        message = client.complaint(1, "port", box.id, f"{port}:7000")
    assert str(port) in message
    assert "in use" in message


@pytest.mark.parametrize("ports", ["0", "http", "65536", "0:", ":80", "0:1:2"])
def test_port_refuses_what_is_no_port(client, box, ports):
    assert "a port is a number" in client.complaint(1, "port", box.id, ports)


def test_a_preview_needs_no_token(client, box):
    box.put("page.txt", b"hello").ok()
    serve(client, box, "-m", "http.server", "--bind", "127.0.0.1", "8000")
    url = urlsplit(client.output("preview", box.id, 8000).strip())

    with closing(http.client.HTTPConnection("127.0.0.1", url.port, timeout=PATIENCE)) as browser:
        browser.request("GET", "/page.txt", headers={"Host": url.netloc})
        assert browser.getresponse().read() == b"hello"


def test_a_preview_lasts_as_long_as_asked(client, box):
    preview = client.json("preview", box.id, 8000, "--ttl", "10m")
    seconds = datetime.fromisoformat(preview["expires_at"]).timestamp() - time.time()
    assert (preview["port"], round(seconds / 60)) == (8000, 10)

    assert "--ttl takes seconds" in client.complaint(1, "preview", box.id, 8000, "--ttl", "soon")
    assert "65535" in client.complaint(1, "preview", box.id, 65536)
