"""Replies that are one JSON object a line, for as long as the client stays."""

import json
import time

from harness.waiting import PATIENCE


class EventStream:
    """Leaving the `with` block hangs up."""

    def __init__(self, api, route):
        self.connection = api.connect()
        self.connection.request("GET", route, headers=api.headers())
        self.response = self.connection.getresponse()
        assert self.response.status == 200, self.response.read()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.response.close()
        self.connection.close()

    def read_event(self):
        """The next that is no heartbeat, or None at the end."""
        deadline = time.monotonic() + PATIENCE / 5
        while line := self.response.readline():
            if event := json.loads(line):
                return event
            assert time.monotonic() < deadline, "only heartbeats came"
        return None


class Events(EventStream):
    """Those of a node. It is subscribed once it exists."""

    def __init__(self, api):
        super().__init__(api, "/v1/events")
        assert self.response.readline() == b"{}\n"

    def take(self, count, *fields):
        """Of each, its type, its sandbox's id, and these other fields of that sandbox."""
        events = [self.read_event() for _ in range(count)]
        return [(one["type"], *map(one["sandbox"].get, ("id", *fields))) for one in events]
