"""Servers on loopback for sandboxes to reach, and an authority that vouches for them."""

import http.client
import socket
import ssl
import subprocess
import tempfile
import threading
from contextlib import suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from socketserver import BaseRequestHandler, ThreadingTCPServer
from urllib.parse import urlsplit


def make_certificate(folder, subject, extensions, signer=()):
    """Returns the files of the certificate and its key."""
    own = Path(tempfile.mkdtemp(dir=folder))
    own.chmod(0o755)
    pem, key = own / "certificate.pem", own / "key.pem"

    command = ["openssl", "req", "-x509", "-config", "/dev/null", "-days", "2", "-noenc"]
    command += ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", *signer]
    command += ["-subj", f"/CN={subject}", "-out", pem, "-keyout", key]
    for extension in ["subjectKeyIdentifier=hash", *extensions]:
        command += ["-addext", extension]
    subprocess.run(command, check=True, capture_output=True)

    pem.chmod(0o644)
    return pem, key


class Authority:
    """`pem` is the file to trust it by."""

    def __init__(self, folder, name="Test authority"):
        self.folder = folder
        extensions = ["basicConstraints=critical,CA:TRUE", "keyUsage=critical,keyCertSign"]
        self.pem, self.key = make_certificate(folder, name, extensions)

    def issue(self, *names):
        """A name may also be a wildcard or an IPv4 address."""
        kinds = (f"{'IP' if name[-1].isdigit() else 'DNS'}:{name}" for name in names)
        extensions = [f"subjectAltName={','.join(kinds)}", "authorityKeyIdentifier=keyid"]
        signer = ["-CA", self.pem, "-CAkey", self.key]
        return Certificate(*make_certificate(self.folder, "Test origin", extensions, signer))


@dataclass
class Certificate:
    pem: Path
    key: Path

    def der(self):
        return ssl.PEM_cert_to_DER_cert(self.pem.read_text())

    def server_context(self):
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(self.pem, self.key)
        return context


class Listener(ThreadingTCPServer):
    """Calls `serve(socket)` in a thread for each connection, until the `with` block ends.

    `connections` has every socket that was accepted, and `open` those still being served.
    """

    daemon_threads = True
    request_queue_size = 256

    def __init__(self, serve, certificate=None):
        super().__init__(("127.0.0.1", 0), BaseRequestHandler)
        self.serve = serve
        self.certificate = certificate
        self.tls = certificate and certificate.server_context()
        self.port = self.server_address[1]
        self.connections = []
        self.open = set()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def finish_request(self, accepted, _address):
        self.connections.append(accepted)
        self.open.add(accepted)
        with suppress(OSError):
            accepted.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            with self.tls.wrap_socket(accepted, server_side=True) if self.tls else accepted as peer:
                self.serve(peer)
        self.open.remove(accepted)


@dataclass
class Request:
    method: str
    target: str
    headers: http.client.HTTPMessage
    connection: int  # The peer's port, which tells connections apart.
    body: bytes = b""  # As much as has been read.


class Origin(Listener):
    """HTTP, or HTTPS if it has a certificate. Each request is in `requests` before its answer.

    `routes` maps a path, or a prefix that ends in `*`, to a function of an `Exchange`. Any other
    path is answered with 200 and `hello`.
    """

    def __init__(self, certificate=None, routes=None):
        super().__init__(lambda peer: Exchange(peer, peer.getpeername(), self), certificate)
        self.routes = dict(routes or {})
        self.requests = []

    def url(self, host, path="/"):
        return f"{'https' if self.tls else 'http'}://{host}:{self.port}{path}"

    def route_for(self, path):
        for pattern, route in list(self.routes.items()):
            if path == pattern or (pattern.endswith("*") and path.startswith(pattern[:-1])):
                return route
        return greet


def greet(exchange):
    exchange.read_body()
    exchange.answer(200, b"hello")


class Exchange(BaseHTTPRequestHandler):
    """One request and its answer. A route must read the body, if there is one."""

    protocol_version = "HTTP/1.1"

    def route(self):
        self.record = Request(self.command, self.path, self.headers, self.client_address[1])
        self.server.requests.append(self.record)
        self.server.route_for(urlsplit(self.path).path)(self)

    do_GET = do_HEAD = do_POST = do_PUT = do_PATCH = do_DELETE = do_OPTIONS = route

    def log_message(self, *_):
        pass

    def pieces(self):
        """The request's body, as it arrives."""
        if "Transfer-Encoding" not in self.headers:
            left = int(self.headers.get("Content-Length", 0))
            while left and (piece := self.rfile.read1(left)):
                left -= len(piece)
                yield piece
            return

        while size := int(self.rfile.readline() or b"0", 16):
            yield self.rfile.read(size + 2)[:size]
        self.rfile.readline()

    def read_body(self):
        self.record.body = b"".join(self.pieces())
        return self.record.body

    def begin(self, status, *fields):
        self.send_response(status)
        for field in fields:
            self.send_header(*field)
        self.end_headers()

    def answer(self, status, body, *fields):
        self.begin(status, ("Content-Length", len(body)), *fields)
        if self.command != "HEAD":
            self.wfile.write(body)

    def begin_chunks(self, *fields):
        self.begin(200, ("Transfer-Encoding", "chunked"), *fields)

    def send_chunk(self, piece):
        """An empty one ends the body."""
        self.wfile.write(b"%x\r\n%b\r\n" % (len(piece), piece))
