"""A web app in a sandbox, and a client that visits its previews as a browser would."""

import http.client
from contextlib import closing, contextmanager
from pathlib import Path
from urllib.parse import urlsplit

from harness.api import Reply
from harness.processes import start
from harness.upgrades import websocket_at
from harness.waiting import PATIENCE


def start_app(sandbox):
    """Returns its port, once it listens."""
    sandbox.put("/tmp/app.py", Path(__file__).with_name("web_app.py").read_bytes()).ok()
    return int(start(sandbox, ["python3", "-u", "/tmp/app.py"]).first_line())


def try_preview(sandbox, **spec):
    return sandbox.api.request("POST", f"{sandbox.path}/previews", spec)


def preview(sandbox, port, **spec):
    record = try_preview(sandbox, port=port, **spec).ok(201)
    address = urlsplit(record["url"])
    return Visitor(address.netloc, address.port, record)


class Visitor:
    """It has no token. It dials `port` on loopback, and only names `host` in its requests."""

    def __init__(self, host, port, record=None):
        self.host = host
        self.port = port
        self.record = record

    def connect(self):
        return closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE / 5))

    @contextmanager
    def open(self, method, path, body=None, headers=None):
        with self.connect() as connection:
            connection.request(method, path, body, {"Host": self.host} | (headers or {}))
            with connection.getresponse() as response:
                yield response

    def request(self, method, path, body=None, headers=None):
        with self.open(method, path, body, headers) as response:
            return Reply(response.status, response.headers, response.read())

    def websocket(self, path, **options):
        return websocket_at(self.port, self.host, path, **options)
