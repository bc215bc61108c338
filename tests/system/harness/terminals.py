"""Terminals, and a client that types at them over a WebSocket."""

import json
from contextlib import contextmanager

from harness.processes import Process, with_query
from harness.upgrades import receive, websocket


def open_terminal(sandbox, **spec):
    reply = sandbox.api.request("POST", f"{sandbox.path}/terminals", spec)
    return Terminal(sandbox, reply.ok(201))


class Terminal(Process):
    def __init__(self, sandbox, record):
        super().__init__(sandbox, record)
        self.terminal_path = f"{sandbox.path}/terminals/{self.id}"

    def resize(self, **size):
        return self.sandbox.api.request("POST", f"{self.terminal_path}/resize", size)

    @contextmanager
    def join(self, **query):
        with websocket(self.sandbox.api, with_query(self.terminal_path, query)) as connection:
            yield Screen(connection)


class Screen:
    def __init__(self, connection):
        self.connection = connection
        self.opening = json.loads(receive(connection))
        self.next_offset = self.opening["next_offset"]
        self.unread = b""

    def type(self, text):
        self.connection.send(text.encode())

    def resize(self, rows, columns):
        self.connection.send(json.dumps({"rows": rows, "columns": columns}))

    def take_message(self):
        """Keeps it if it is output, and returns it if it is an event."""
        try:
            message = receive(self.connection)
        except TimeoutError:
            raise AssertionError(f"nothing came after {self.unread[-500:]}") from None
        if isinstance(message, str):
            return json.loads(message)
        self.unread += message
        self.next_offset += len(message)
        return None

    def expect(self, text):
        """Reads up to and including `text`, and returns all of that."""
        while text.encode() not in self.unread:
            event = self.take_message()
            assert not event, (event, self.unread)
        before, found, self.unread = self.unread.partition(text.encode())
        return (before + found).decode(errors="replace")

    def next_event(self):
        while not (event := self.take_message()):
            pass
        return event
