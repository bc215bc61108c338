"""Connections out of a sandbox that a test drives from the host, step by step."""

import http.client
import socket
import ssl
from contextlib import ExitStack, suppress
from pathlib import Path

from websockets.sync.client import connect

from harness.processes import start
from harness.upgrades import Stream

PROXY = ("127.0.0.1", 61080)

# The ways to ask for a connection. `name` is that of a client that knows of no proxy.
DOORS = ("connect", "socks", "name")


class Outbound:
    """It trusts what the sandbox does. `hang_up` closes all that it has opened."""

    def __init__(self, box):
        self.box = box
        program = Path(__file__).with_name("dialer_app.py").read_text()
        self.port = int(start(box, ["python3", "-S", "-c", program]).first_line())
        self.tls = ssl.create_default_context(cadata=box.output('cat "$SSL_CERT_FILE"'))
        self.opened = ExitStack()
        self.hang_up = self.opened.close

    def dial(self, host, port):
        stream = Stream(self.box.api, self.box.route(f"ports/{self.port}"))
        stream.reader.close()
        stream.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        stream.send(f"{host} {port}\n".encode())
        return self.opened.enter_context(stream.socket)

    def ask_by_connect(self, host, port):
        """Returns the socket and the head of the proxy's answer."""
        peer = self.dial(*PROXY)
        peer.sendall(f"CONNECT {host}:{port} HTTP/1.1\r\nHost: {host}:{port}\r\n\r\n".encode())
        head = b""
        while not head.endswith(b"\r\n\r\n"):
            head += read_exactly(peer, 1)
        return peer, head.decode()

    def ask_by_socks(self, host, port):
        """Returns the socket and the proxy's reply code."""
        peer = self.dial(*PROXY)
        peer.sendall(b"\5\1\0")
        assert read_exactly(peer, 2) == b"\5\0"
        peer.sendall(b"\5\1\0\3" + bytes([len(host)]) + host.encode() + port.to_bytes(2))
        return peer, read_exactly(peer, 10)[1]

    def tcp(self, host, port, door="connect"):
        if door == "name":
            return self.dial(host, port)
        if door == "socks":
            peer, code = self.ask_by_socks(host, port)
            assert code == 0
            return peer
        peer, head = self.ask_by_connect(host, port)
        assert head.startswith("HTTP/1.1 200 "), head
        return peer

    def to(self, origin, host, door="connect", server_name=None):
        """A socket, with TLS if the origin has it."""
        peer = self.tcp(host, origin.port, door)
        if not origin.tls:
            return peer
        secured = self.tls.wrap_socket(peer, server_hostname=server_name or host)
        return self.opened.enter_context(secured)

    def http(self, origin, host, door="connect"):
        """With the door `proxy`, requests name a whole URL."""
        peer = self.dial(*PROXY) if door == "proxy" else self.to(origin, host, door)
        return self.opened.enter_context(Client(peer, host, origin.port))

    def websocket(self, origin, host, path, door="connect"):
        url = origin.url(host, path).replace("http", "ws", 1)
        options = {"sock": self.tcp(host, origin.port, door), "max_size": None}
        return self.opened.enter_context(connect(url, ssl=origin.tls and self.tls, **options))


class Client(http.client.HTTPConnection):
    """On a socket that it is given. It never opens another."""

    auto_open = False

    def __init__(self, peer, host, port):
        super().__init__(host, port)
        self.sock = peer

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def begin(self, target, method="GET", body=None, headers=None):
        self.request(method, target, body, headers or {})
        return self.getresponse()

    def fetch(self, target="/", **request):
        """Returns the status and the body."""
        response = self.begin(target, **request)
        return response.status, response.read()


def read_exactly(peer, size):
    data = b""
    while len(data) < size:
        piece = peer.recv(size - len(data))
        assert piece, f"it ended after {data}"
        data += piece
    return data


def read_to_end(peer):
    """A reset is an end too, but silence is a failure."""
    data = b""
    with suppress(ConnectionError, ssl.SSLEOFError):
        while piece := peer.recv(1 << 16):
            data += piece
    return data
