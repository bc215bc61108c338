"""Waiting for what has no signal of its own."""

import os
import time

IN_RIG = os.environ.get("CLOCHE_TEST_RIG") == "1"

# Only a failing test ever waits this long.
PATIENCE = 900 if IN_RIG else 300


def eventually(condition, seconds=PATIENCE / 5):
    """Returns the first true value of `condition()`."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"still false after {seconds} s: {condition}"
        time.sleep(0.02)
    return value
