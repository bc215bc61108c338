"""Limits on what a guest sends. The test takes the place of its daemon."""

from concurrent.futures import ThreadPoolExecutor

from api.test_lying_guest import (
    BEGAN,
    DATA,
    EVENT,
    MESSAGE,
    failure,
    field,
    frame,
    in_place_of_daemon,
    next_operation,
)
from limits.support import MIB

JOB = 6


def log_when_told(node, box, said):
    """The reply to a request for a job's log."""
    with in_place_of_daemon(node, box) as listener, ThreadPoolExecutor(1) as thread:
        reply = thread.submit(box.query, "processes/job/logs")
        with next_operation(listener) as stream:
            stream.sendall(said)
            return reply.result()


def with_log_of(size):
    """That many bytes, and a frame with one more."""
    sizes = [MIB] * (size // MIB) + [1] * (size % MIB + 1)
    output = b"".join(frame(DATA, b"x" * one) for one in sizes)
    return frame(EVENT, field(BEGAN, b"")) + output + frame(MESSAGE, field(JOB, b""))


def test_a_failures_message(node, box):
    most = "!".rjust(1000, "x")
    for message in (most, most + "!"):
        reply = log_when_told(node, box, failure(b"conflict", message.encode()))
        assert reply.refused(409, "conflict") == most


def test_a_log(node, box):
    assert log_when_told(node, box, with_log_of(4 * MIB)).ok()["next_offset"] == 4 * MIB + 1
    beyond = log_when_told(node, box, with_log_of(4 * MIB + 1))
    assert "malformed" in beyond.refused(500, "internal")
