"""Counting what a node does at once, by holding it up in a server."""

import threading

from harness.waiting import PATIENCE

# Nothing tells that a request is not coming. If this is too short, a test passes that should not.
LATE_SECONDS = 0.5


class Gate:
    def __init__(self):
        self.arrivals = threading.Semaphore(0)
        self.opened = threading.Event()

    def hold(self):
        self.arrivals.release()
        self.opened.wait(PATIENCE)

    def open_for(self, count):
        """Opens once that many are held. No other may be."""
        try:
            assert all(self.arrivals.acquire(timeout=PATIENCE / 5) for _ in range(count))
            assert not self.arrivals.acquire(timeout=LATE_SECONDS)
        finally:
            self.opened.set()

    def refuse_later(self, exchange):
        """A route for an Origin."""
        self.hold()
        exchange.answer(404, b"")
