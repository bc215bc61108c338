"""The client of a watch on files."""

import itertools
import json
import time

from harness.waiting import PATIENCE


class Watch:
    """It is armed once it exists. Leaving the `with` block hangs up."""

    def __init__(self, box, **query):
        self.box = box
        self.marks = (f"/work/mark-{number}" for number in itertools.count())
        self.connection = box.api.connect()
        self.connection.request("GET", box.route("watch", **query), headers=box.api.headers())
        self.response = self.connection.getresponse()
        assert self.response.status == 200, self.response.read()
        assert self.next() == {"type": "ready"}

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.response.close()
        self.connection.close()

    def next(self):
        """The next event that is no heartbeat, or None at the end."""
        deadline = time.monotonic() + PATIENCE / 5
        while line := self.response.readline():
            if event := json.loads(line):
                assert "error" not in event, event
                return event
            assert time.monotonic() < deadline, "only heartbeats came"
        return None

    def drain(self):
        """All that has happened under /work, known to be all by a folder that is made after it."""
        mark = next(self.marks)
        self.box.post("files/mkdir", path=mark).ok()
        events = []
        while (event := self.next())["path"] != mark:
            events.append(event)
        return events
