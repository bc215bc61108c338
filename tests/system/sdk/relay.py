"""Stands in front of a node, notes what passes, and makes things go wrong on demand.

It takes all of a request before it passes that on, and all of a reply, so it suits no scenario
that needs both directions at once. Upgraded connections are the exception.
"""

import json
import socket
import socketserver
import threading
import time
from collections import defaultdict, deque
from contextlib import suppress
from dataclasses import dataclass
from email.message import Message
from http.server import BaseHTTPRequestHandler
from urllib.parse import urlsplit

from harness.api import Api, Reply
from sdk.operations import OPERATIONS

# The relay frames each message anew.
FRAMING = {"connection", "content-length", "transfer-encoding", "expect"}


@dataclass
class Request:
    op: str | None
    method: str
    target: str
    headers: Message
    body: bytes
    connection: socket.socket
    time: float


class Relay:
    """It holds a free loopback port, or the Unix socket `path`, and listens in a `with` block."""

    def __init__(self, node_url, path=None):
        self.node = Api(node_url, token=None)
        kind, address = (
            (socketserver.ThreadingTCPServer, ("127.0.0.1", 0))
            if path is None
            else (socketserver.ThreadingUnixStreamServer, str(path))
        )
        self.server = kind(address, Exchange, bind_and_activate=False)
        self.server.daemon_threads = True
        self.server.relay = self
        self.server.server_bind()

        self.port = None if path else self.server.server_address[1]
        self.url = f"unix:{path}" if path else f"http://127.0.0.1:{self.port}"
        self.reset()

    def __enter__(self):
        self.server.server_activate()
        threading.Thread(target=self.server.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.server.shutdown()
        self.server.server_close()

    def reset(self):
        self.accepted = 0
        self.requests = []
        self.plans = defaultdict(deque)

    def plan(self, op, *steps):
        """The next requests for `op` each get one step, a function of the Exchange."""
        self.plans[op].extend(steps)

    def seen(self, op):
        return [request for request in self.requests if request.op == op]


class Exchange(BaseHTTPRequestHandler):
    """One connection of a client's, and in `asked` the request that it now waits on."""

    protocol_version = "HTTP/1.1"

    def setup(self):
        self.relay = self.server.relay
        self.relay.accepted += 1
        self.disable_nagle_algorithm = self.request.family != socket.AF_UNIX
        super().setup()

    def handle(self):
        with suppress(ConnectionError):
            super().handle()

    def serve(self):
        path = urlsplit(self.path).path
        op = next(
            (one.name for one in OPERATIONS.values() if one.matches(self.command, path)), None
        )
        body = self.read_body()
        self.asked = Request(
            op, self.command, self.path, self.headers, body, self.connection, time.monotonic()
        )
        self.relay.requests.append(self.asked)

        if steps := self.relay.plans[op]:
            steps.popleft()(self)
        elif "Upgrade" in self.headers:
            self.splice(head(self.requestline, self.headers))
        else:
            self.send(self.forward())

    do_GET = do_POST = do_PUT = do_DELETE = serve

    def do_CONNECT(self):
        """As a proxy, it leads only to its node."""
        self.relay.requests.append(
            Request(
                None, self.command, self.path, self.headers, b"", self.connection, time.monotonic()
            )
        )
        self.wfile.write(head("HTTP/1.1 200 Connected", {}))
        self.splice(b"")

    def read_body(self):
        if self.headers["Transfer-Encoding"] != "chunked":
            return self.rfile.read(int(self.headers.get("Content-Length", 0)))

        body = b""
        while size := int(self.rfile.readline(), 16):
            body += self.rfile.read(size + 2)[:size]
        self.rfile.readline()
        return body

    def forward(self, target=None):
        """The node's reply."""
        headers = unframed(self.headers)
        return self.relay.node.request(self.command, target or self.path, self.asked.body, headers)

    def send(self, reply, is_whole=True):
        """It comes with a length or in chunks, as the node's did."""
        headers, body = unframed(reply.headers), reply.body
        if "Transfer-Encoding" in reply.headers:
            headers["Transfer-Encoding"] = "chunked"
            body = b"%x\r\n%b\r\n" % (len(body), body) if body else b""
            body += b"0\r\n\r\n" if is_whole else b""
        elif reply.status != 204:
            headers["Content-Length"] = len(body) + (0 if is_whole else 1)

        self.wfile.write(head(f"HTTP/1.1 {reply.status} Relayed", headers) + body)
        self.close_connection |= not is_whole

    def splice(self, opening):
        self.close_connection = True
        node = urlsplit(self.relay.node.url)
        with socket.create_connection((node.hostname, node.port)) as upstream:
            upstream.sendall(opening)
            back = threading.Thread(target=pour, args=[upstream.recv, self.connection])
            back.start()
            pour(self.rfile.read1, upstream)
            back.join()


def unframed(headers):
    return {name: value for name, value in headers.items() if name.lower() not in FRAMING}


def head(first_line, headers):
    lines = [first_line, *(f"{name}: {value}" for name, value in headers.items())]
    return "\r\n".join([*lines, "", ""]).encode()


def pour(read, sink):
    with suppress(OSError):
        while piece := read(1 << 16):
            sink.sendall(piece)
        sink.shutdown(socket.SHUT_WR)


def json_reply(status, value, headers=None):
    body = b"" if value is None else json.dumps(value).encode()
    return Reply(status, {"Content-Type": "application/json", **(headers or {})}, body)
