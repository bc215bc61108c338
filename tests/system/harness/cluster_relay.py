"""Stands in front of the S3 server, notes what passes, and makes things go wrong on demand."""

import http.client
import socket
import socketserver
import subprocess
import sys
import threading
from contextlib import closing, suppress
from http.server import BaseHTTPRequestHandler
from urllib.parse import parse_qs, urlsplit

from harness.api import Reply

SEND_A_LISTENER = """
import socket
listener = socket.create_server(("", 0))
socket.send_fds(socket.socket(fileno=0), [b"."], [listener.fileno()])
"""
FRAMING = {"content-length", "transfer-encoding", "expect", "connection"}


def listener_on(host):
    """A socket stays in the network namespace that it was made in."""
    ours, theirs = socket.socketpair()
    with ours, theirs:
        command = [*host.launcher, sys.executable, "-c", SEND_A_LISTENER]
        subprocess.run(command, stdin=theirs, check=True)
        (descriptor,) = socket.recv_fds(ours, 1, 1)[1]
    return socket.socket(fileno=descriptor)


class S3Relay(socketserver.ThreadingTCPServer):
    """`serve` is what it does with each Exchange. `seen` has them all, without their bodies."""

    daemon_threads = True

    def __init__(self, s3):
        super().__init__(None, Exchange, bind_and_activate=False)
        self.socket.close()
        self.socket = listener_on(s3.host)
        self.url = f"http://{s3.host.address}:{self.socket.getsockname()[1]}"
        self.s3 = s3
        self.reset()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.05], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def reset(self):
        self.serve = Exchange.pass_on
        self.seen = []


class Exchange(BaseHTTPRequestHandler):
    """One connection, and the request that it now waits on."""

    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with suppress(ConnectionError):
            super().handle()

    def log_message(self, *_):
        pass

    def serve(self):
        query = parse_qs(urlsplit(self.path).query, keep_blank_values=True)
        self.length = int(self.headers.get("Content-Length", 0))
        self.part = int(query.get("partNumber", [0])[0])
        self.is_completion = self.command == "POST" and "uploadId" in query
        self.server.seen.append((self.command, self.path))
        self.server.serve(self)

    do_GET = do_PUT = do_POST = do_DELETE = serve

    def upstream(self):
        """A connection that has had the request's head."""
        connection = http.client.HTTPConnection("s3")
        connection.sock = socket.socket(socket.AF_UNIX)
        connection.sock.connect(str(self.server.s3.socket))
        connection.putrequest(self.command, self.path, skip_host=True, skip_accept_encoding=True)
        for name, value in self.headers.items():
            if name.lower() != "expect":
                connection.putheader(name, value)
        connection.endheaders()
        return closing(connection)

    def forward(self):
        with self.upstream() as connection:
            connection.send(self.rfile.read(self.length))
            response = connection.getresponse()
            return Reply(response.status, response.headers, response.read())

    def answer(self, reply):
        self.send_response_only(reply.status)
        for name, value in reply.headers.items():
            if name.lower() not in FRAMING:
                self.send_header(name, value)
        self.send_header("Content-Length", len(reply.body))
        self.end_headers()
        self.wfile.write(reply.body)

    def pass_on(self):
        self.answer(self.forward())

    def break_half_way(self):
        """The server gets half of the body, and both sides lose the connection."""
        with self.upstream() as connection:
            connection.send(self.rfile.read(self.length // 2))
        self.close_connection = True

    def lose_the_answer(self):
        self.forward()
        self.close_connection = True

    def refuse(self, status=503, code="SlowDown"):
        self.rfile.read(self.length)
        self.answer(Reply(status, {}, f"<Error><Code>{code}</Code></Error>".encode()))
