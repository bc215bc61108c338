"""HTTP byte by byte, for what a well-behaved client would never send."""

import http.client
import socket
from urllib.parse import urlsplit

from harness.api import Reply
from harness.waiting import PATIENCE


def head(api, method, target, *fields):
    lines = [f"{method} {target} HTTP/1.1", "Host: node", f"Authorization: Bearer {api.token}"]
    return "\r\n".join([*lines, *fields, "", ""]).encode()


def chunked(*pieces):
    return b"".join(b"%x\r\n%b\r\n" % (len(piece), piece) for piece in pieces)


class Wire:
    def __init__(self, api):
        address = urlsplit(api.url)
        self.socket = socket.create_connection((address.hostname, address.port), PATIENCE / 10)
        self.reader = self.socket.makefile("rb")
        self.send = self.socket.sendall

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.reader.close()
        self.socket.close()

    def reply(self):
        """The next one, which must not be chunked."""
        status = int(self.reader.readline().split()[1])
        headers = http.client.parse_headers(self.reader)
        return Reply(status, headers, self.reader.read(int(headers.get("Content-Length", 0))))

    def is_closed_by_node(self):
        return self.reader.read() == b""


def ask(api, request):
    with Wire(api) as wire:
        wire.send(request)
        return wire.reply()
