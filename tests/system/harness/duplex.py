"""Requests whose body is sent piece by piece, while the reply is read or not at all."""

import base64
import http.client
import json

from harness.api import command_body


class OpenRequest:
    """Leaving the `with` block hangs up."""

    def __init__(self, api, method, path):
        self.connection = api.connect()
        self.connection.putrequest(method, path)
        for header in (api.headers() | {"Transfer-Encoding": "chunked"}).items():
            self.connection.putheader(*header)
        self.connection.endheaders()
        self.response = http.client.HTTPResponse(self.connection.sock)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.response.close()
        self.connection.close()

    def send(self, piece):
        self.connection.send(b"%x\r\n%b\r\n" % (len(piece), piece))

    def end_body(self):
        self.send(b"")


class LiveCommand(OpenRequest):
    def __init__(self, sandbox, command, **options):
        super().__init__(sandbox.api, "POST", f"{sandbox.path}/exec/stream")
        self.send(json.dumps(command_body(command, options)).encode() + b"\n")
        self.unread = b""

    def next_event(self):
        self.response.begin()
        assert self.response.status == 200, self.response.read()
        event = json.loads(self.response.readline())
        assert "error" not in event, event
        self.unread += base64.b64decode(event.get("stdout", ""))
        return event

    def read(self, size):
        """The next `size` bytes of stdout."""
        while len(self.unread) < size:
            event = self.next_event()
            assert "result" not in event, (event, self.unread)
        taken, self.unread = self.unread[:size], self.unread[size:]
        return taken

    def result(self):
        while "result" not in (event := self.next_event()):
            pass
        return event["result"]
