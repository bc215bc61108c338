"""The small internet that the sandboxes of the shared egress nodes see."""

import base64
import hashlib
import secrets
from dataclasses import dataclass

from harness.egress import allowing, reaching
from harness.origins import Origin

OPEN = "open.example.test"  # Allowed outright, and so tunnelled.
READ = "read.example.test"  # Allowed by path, and so intercepted.
API = "api.example.test"  # Has a Bearer secret.
GIT = "git.example.test"  # Has a Basic secret.
DENIED = "denied.example.test"
MISNAMED = "misnamed.test"  # The origins' certificates do not cover it.

TOKEN = f"canary-{secrets.token_hex(16)}"
PASSWORD = f"canary/{secrets.token_hex(16)}"
BASIC = base64.b64encode(f"robot:{PASSWORD}".encode()).decode()
NODE_ENV = {"API_TOKEN": TOKEN, "GIT_PASSWORD": PASSWORD}

USUAL_EGRESS = allowing(OPEN, {"host": READ, "paths": ["/*"]}, secrets=["api", "git"])

WEBSOCKET_GUID = "258EAFA5-E914-47DA-95CA-C5AB0DC85B11"
CONTINUATION, TEXT, BINARY, CLOSE, PING, FINAL = 0, 1, 2, 8, 9, 0x80


@dataclass
class Internet:
    """Every name leads to each origin. They last, because secrets are bound to their ports."""

    plain: Origin
    secure: Origin
    untrusted: Origin

    def proxy_settings(self, authority):
        bound = {"provider": "secrets-env", "ports": [one.port for one in vars(self).values()]}
        bindings = {
            "api": bound | {"key": "API_TOKEN", "hosts": [API], "placeholder_env": "API_KEY"},
            "git": bound | {"key": "GIT_PASSWORD", "hosts": [GIT], "basic_user": "robot"},
        }
        names = (OPEN, READ, API, GIT, DENIED, MISNAMED)
        return reaching(*names, authority=authority, secrets=bindings)

    def forget(self):
        for origin in vars(self).values():
            for record in (origin.routes, origin.requests, origin.connections):
                record.clear()


def echo_bytes(peer):
    while piece := peer.recv(1 << 16):
        peer.sendall(piece)


def accept_websocket(exchange):
    digest = hashlib.sha1((exchange.headers["Sec-WebSocket-Key"] + WEBSOCKET_GUID).encode())
    accept = ("Sec-WebSocket-Accept", base64.b64encode(digest.digest()).decode())
    exchange.begin(101, ("Connection", "Upgrade"), ("Upgrade", "websocket"), accept)
    exchange.close_connection = True


def send_frame(exchange, first_byte, payload):
    size = len(payload)
    if size < 126:
        length = bytes([size])
    else:
        length = b"\x7e" + size.to_bytes(2) if size < 1 << 16 else b"\x7f" + size.to_bytes(8)
    exchange.wfile.write(bytes([first_byte]) + length + payload)


def echo_frames(exchange):
    """Until the client closes."""
    read = exchange.rfile.read
    while head := read(2):
        size = head[1] & 0x7F
        if size >= 126:
            size = int.from_bytes(read(2 if size == 126 else 8))
        mask = read(4)
        send_frame(exchange, head[0], bytes(b ^ mask[i % 4] for i, b in enumerate(read(size))))
        if head[0] == FINAL | CLOSE:
            return


def echo_websocket(exchange):
    accept_websocket(exchange)
    echo_frames(exchange)
