"""A program for a sandbox: the web app behind the previews. It prints its port once it listens."""

import base64
import hashlib
import json
import queue
from http.server import BaseHTTPRequestHandler
from socketserver import TCPServer, ThreadingMixIn

WEBSOCKET_GUID = "258EAFA5-E914-47DA-95CA-C5AB0DC85B11"
CLOSE_OPCODE = 8

news = queue.Queue()


class App(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def route(self):
        body = self.read_body()
        match self.path:
            case "/":
                self.answer(200, b'<script src="/static/app.js"></script>')
            case "/static/app.js":
                self.answer(200, b"start()", ("Content-Type", "text/javascript"))
            case "/echo":
                self.answer(201, body)
            case "/login":
                own = f"http://localhost:{self.server.server_address[1]}/home?new=1"
                self.answer(
                    302, b"", ("Location", own), ("Set-Cookie", "a=1"), ("Set-Cookie", "b=2")
                )
            case "/publish":
                news.put(body)
                self.answer(200, b"")
            case "/events":
                self.send_events()
            case "/socket":
                self.echo_messages()
            case "/crash":
                self.close_connection = True
            case "/half":
                self.begin(200, ("Transfer-Encoding", "chunked"))
                self.wfile.write(b"4\r\nhalf\r\n")
                self.close_connection = True
            case _:
                seen = {name.lower(): value for name, value in self.headers.items()}
                request = {"method": self.command, "target": self.path, "headers": seen}
                self.answer(418, json.dumps(request).encode())

    do_GET = do_HEAD = do_POST = do_PUT = do_DELETE = route

    def read_body(self):
        if "Transfer-Encoding" not in self.headers:
            return self.rfile.read(int(self.headers.get("Content-Length", 0)))

        body = b""
        while size := int(self.rfile.readline(), 16):
            body += self.rfile.read(size + 2)[:size]
        self.rfile.readline()
        return body

    def begin(self, status, *fields):
        self.send_response(status)
        for field in fields:
            self.send_header(*field)
        self.end_headers()

    def answer(self, status, body, *fields):
        self.begin(status, ("Content-Length", len(body)), *fields)
        if self.command != "HEAD":
            self.wfile.write(body)

    def send_events(self):
        """One for each body that is published, until an empty one."""
        self.begin(200, ("Content-Type", "text/event-stream"), ("Connection", "close"))
        while item := news.get():
            self.wfile.write(b"data: %b\n\n" % item)

    def echo_messages(self):
        """It takes only frames of under 126 bytes. Its greeting leaves with the handshake."""
        digest = hashlib.sha1((self.headers["Sec-WebSocket-Key"] + WEBSOCKET_GUID).encode())
        lines = [
            "HTTP/1.1 101 Switching Protocols",
            "Connection: Upgrade",
            "Upgrade: websocket",
            f"Sec-WebSocket-Accept: {base64.b64encode(digest.digest()).decode()}",
        ]
        if protocol := self.headers["Sec-WebSocket-Protocol"]:
            lines.append(f"Sec-WebSocket-Protocol: {protocol}")
        self.wfile.write("\r\n".join([*lines, "", ""]).encode() + b"\x81\x05hello")
        self.close_connection = True

        while head := self.rfile.read(6):
            kind, size, mask = head[0], head[1] & 0x7F, head[2:]
            payload = bytes(byte ^ mask[i % 4] for i, byte in enumerate(self.rfile.read(size)))
            self.wfile.write(bytes([kind, size]) + payload)
            if kind & 0xF == CLOSE_OPCODE:
                return


class Server(ThreadingMixIn, TCPServer):
    """Unlike HTTPServer, it does not look up its own name."""

    request_queue_size = 64


if __name__ == "__main__":
    server = Server(("127.0.0.1", 0), App)
    print(server.server_address[1])
    server.serve_forever()
