"""The client of a watch on files."""

import itertools

from harness.event_streams import EventStream


class Watch(EventStream):
    """It is armed once it exists."""

    def __init__(self, box, **query):
        super().__init__(box.api, box.route("watch", **query))
        self.box = box
        self.marks = (f"/work/mark-{number}" for number in itertools.count())
        assert self.next() == {"type": "ready"}

    def next(self):
        event = self.read_event()
        assert "error" not in (event or {}), event
        return event

    def drain(self):
        """All that has happened under /work, known to be all by a folder that is made after it."""
        mark = next(self.marks)
        self.box.post("files/mkdir", path=mark).ok()
        events = []
        while (event := self.next())["path"] != mark:
            events.append(event)
        return events
