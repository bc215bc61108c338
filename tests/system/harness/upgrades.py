"""Connections that stop being HTTP: WebSockets, by a third party's client, and bare streams."""

import http.client
import socket
from urllib.parse import urlsplit

from websockets.sync.client import connect

from harness.waiting import PATIENCE

UPGRADE_TO_TCP = {"Connection": "Upgrade", "Upgrade": "tcp"}
UPGRADE_TO_WEBSOCKET = {
    "Connection": "Upgrade",
    "Upgrade": "websocket",
    "Sec-WebSocket-Version": "13",
    "Sec-WebSocket-Key": "A" * 22 + "==",
}


def dial(port):
    return socket.create_connection(("127.0.0.1", port), PATIENCE / 5)


def websocket_at(port, host, path, **options):
    """`host` is only named in the handshake, and never looked up."""
    limits = {"open_timeout": PATIENCE / 5, "max_size": None}
    return connect(f"ws://{host}{path}", sock=dial(port), **limits, **options)


def websocket(api, path, **options):
    address = urlsplit(api.url)
    headers = api.headers()
    return websocket_at(address.port, address.netloc, path, additional_headers=headers, **options)


def receive(connection):
    return connection.recv(PATIENCE / 5)


def receive_bytes(connection, size):
    """However the other side cut them into messages."""
    data = bytearray()
    while len(data) < size:
        data += receive(connection)
    return bytes(data)


class Stream:
    """The connection after `Upgrade: tcp`. `early` is sent together with the request."""

    def __init__(self, api, path, early=b""):
        address = urlsplit(api.url)
        fields = {"Host": address.netloc} | api.headers() | UPGRADE_TO_TCP
        lines = [f"GET {path} HTTP/1.1", *(f"{name}: {value}" for name, value in fields.items())]

        self.socket = dial(address.port)
        self.reader = self.socket.makefile("rb")
        self.send = self.socket.sendall
        self.read = self.reader.read
        self.send("\r\n".join([*lines, "", ""]).encode() + early)

        status = int(self.reader.readline().split()[1])
        headers = http.client.parse_headers(self.reader)
        assert status == 101, self.reader.read1()
        assert headers["Upgrade"] == "tcp"

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.reader.close()
        self.socket.close()

    def end_sending(self):
        self.socket.shutdown(socket.SHUT_WR)
