"""Limits on what a guest sends. The test takes the place of its daemon."""

from concurrent.futures import ThreadPoolExecutor

from api.test_lying_guest import (
    BEGAN,
    DATA,
    EVENT,
    EXIT,
    MESSAGE,
    failure,
    field,
    frame,
    in_place_of_daemon,
    next_operation,
)
from harness.probes import MemoryWatch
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


def test_a_flood_of_output_does_not_grow_the_node(node, box):
    memory = MemoryWatch(node)
    with in_place_of_daemon(node, box) as listener, ThreadPoolExecutor(1) as thread:
        result = thread.submit(box.exec, "true")
        with next_operation(listener) as stream:
            for _ in range(64):
                stream.sendall(frame(DATA, b"x" * MIB) + frame(DATA, b"x") * 10_000)
            stream.sendall(frame(MESSAGE, field(EXIT, b"")))
            assert result.result()["truncated"]
    assert memory.growth() < 32 * MIB
