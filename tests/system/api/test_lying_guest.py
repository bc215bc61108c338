"""Whatever a guest sends, the caller gets a typed error and the node goes on."""

import http.client
import itertools
import json
import socket
import struct
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, chdir, contextmanager, suppress

import pytest
from harness.machines import machine_folder
from harness.probes import MIB
from harness.processes import start
from harness.waiting import PATIENCE, eventually

MESSAGE, DATA, EVENT = 1, 2, 5
ACCEPT = 12
FAILURE, WELCOME, EXIT, DONE, SCANNED = 1, 2, 3, 5, 9
BEGAN, FILE, FINDING, CHANGE = 1, 2, 3, 4


def frame(kind, payload):
    return struct.pack("<IB", len(payload), kind) + payload


def varint(value):
    return bytes([value & 127 | 128]) + varint(value >> 7) if value > 127 else bytes([value])


def field(number, content):
    """A Protobuf field: a number, or else length-delimited."""
    if isinstance(content, int):
        return bytes([number << 3]) + varint(content)
    return bytes([number << 3 | 2]) + varint(len(content)) + content


def failure(code, message):
    return frame(MESSAGE, field(FAILURE, field(1, code) + field(2, message)))


AN_ACCEPT = frame(MESSAGE, field(ACCEPT, b""))


@contextmanager
def in_place_of_daemon(node, sandbox):
    folder = machine_folder(node, sandbox)
    (folder / "guest.sock").unlink()
    with socket.socket(socket.AF_UNIX) as listener:
        with chdir(folder):  # The whole path may not fit in an address.
            listener.bind("guest.sock")
        listener.listen()
        listener.settimeout(PATIENCE)
        yield listener


def next_operation(listener):
    """Hangs up on any Accept, which the node sends on its own and tries again later."""
    while True:
        stream = listener.accept()[0]
        if stream.recv(MIB) != AN_ACCEPT:
            return stream
        stream.close()


@pytest.fixture(scope="module")
def liar(node):
    return node.api.create()


@pytest.fixture
def saying(node, liar, box):
    """Puts a server in the place of the liar's daemon, to answer one operation with some pieces."""

    def answer(listener, pieces):
        with next_operation(listener) as stream, suppress(ConnectionError):
            for piece in pieces:
                stream.sendall(piece)

    @contextmanager
    def serve(pieces):
        with in_place_of_daemon(node, liar) as listener, ThreadPoolExecutor(1) as thread:
            answering = thread.submit(answer, listener, pieces)
            yield
            answering.result()

    yield serve
    assert box.output("echo fine") == "fine\n"


LIES = {
    "a frame just too long": (struct.pack("<IB", MIB + 1, DATA), f"limit is {MIB}"),
    "a frame of 4 GiB": (struct.pack("<IB", 2**32 - 1, MESSAGE), f"limit is {MIB}"),
    "kind 0": (frame(0, b""), "unknown kind 0"),
    "kind 255": (frame(255, b""), "unknown kind 255"),
    "garbage protobuf": (frame(MESSAGE, b"\xff" * 64), "malformed reply"),
    "an empty reply": (frame(MESSAGE, b""), "malformed reply"),
    "the wrong reply": (frame(MESSAGE, field(WELCOME, b"")), "malformed reply"),
    "a forged 401": (failure(b"unauthenticated", b"forged"), "forged"),
    "a forged expiry": (failure(b"sandbox_expired", b"forged"), "forged"),
    "a forged loss": (failure(b"sandbox_lost", b"forged"), "forged"),
    "a forged cancellation": (failure(b"cancelled", b"forged"), "forged"),
    "a cut frame": (frame(MESSAGE, b"12345678")[:-4], "dropped the operation"),
    "no answer": (b"", "dropped the operation"),
}
OPERATIONS = {
    "exec": lambda box: box.try_exec("true"),
    "stream": lambda box: box.api.request("POST", f"{box.path}/exec/stream", {"command": "true"}),
    "read": lambda box: box.get("file"),
    "write": lambda box: box.put("file", b"text"),
    "stat": lambda box: box.query("files/stat", path="file"),
    "list": lambda box: box.query("files/list", limit=10),
    "push": lambda box: box.push("tree", b"text"),
    "pull": lambda box: box.pull("tree"),
    "search": lambda box: box.post("search", pattern="text", limit=10),
    "watch": lambda box: box.query("watch"),
    "git": lambda box: box.query("git/status"),
}
SLOW_LIES = ("a cut frame", "no answer")  # The node first waits to hear if the machine has ended.


@pytest.mark.parametrize(
    ("lie", "operation"),
    [(lie, op) for lie in LIES for op in OPERATIONS if op == "exec" or lie not in SLOW_LIES],
)
def test_a_lie_is_an_internal_error_with_its_cause(liar, saying, lie, operation):
    sent, words = LIES[lie]
    with saying([sent]):
        assert words in OPERATIONS[operation](liar).refused(500, "internal")


def test_a_frame_at_the_limit_is_taken(liar, saying):
    with saying([frame(DATA, b"x" * MIB), frame(MESSAGE, field(EXIT, b""))]):
        assert liar.stream("true")[0] == b"x" * MIB


def test_an_unknown_outcome_is_refused(liar, saying):
    with saying([frame(MESSAGE, field(EXIT, b"\x08\x63"))]):
        assert "unknown outcome" in liar.try_exec("true").refused(500, "internal")


def test_a_guests_complaint_is_cut_short_and_safe_for_a_terminal(liar, saying):
    with saying([failure(b"not_found", "\x1b[2J\x9b2J".encode() + b"\xff" * 100_000)]):
        message = liar.try_exec("true").refused(404, "not_found")
    assert len(message) <= 1000
    assert message.isprintable()


def test_a_stream_that_is_cut_ends_with_an_error_and_no_result(liar, saying):
    with saying([frame(DATA, b"begun")]):
        reply = OPERATIONS["stream"](liar)
    events = [json.loads(line) for line in reply.body.splitlines()]
    assert (events[0], events[-1]["error"]["code"]) == ({"stdout": "YmVndW4="}, "internal")


def test_a_pull_that_is_cut_does_not_look_whole(liar, saying):
    with saying([frame(DATA, b"x" * MIB)]), pytest.raises(http.client.IncompleteRead):
        OPERATIONS["pull"](liar)


def test_more_entries_or_matches_than_were_asked_for_are_dropped(liar, saying):
    def flood(event, reply):
        return [
            frame(EVENT, field(event, field(1, b"/\xff"))) * 1000,
            frame(MESSAGE, field(reply, b"")),
        ]

    with saying(flood(FILE, DONE)):
        assert len(OPERATIONS["list"](liar).ok()["entries"]) == 10
    with saying(flood(FINDING, SCANNED)):
        result = OPERATIONS["search"](liar).ok()
    assert (len(result["matches"]), result["truncated"]) == (10, True)


def test_an_unknown_change_ends_a_watch_with_an_error(liar, saying):
    with saying([frame(EVENT, field(BEGAN, b"")), frame(EVENT, field(CHANGE, b"\x08\x63"))]):
        reply = OPERATIONS["watch"](liar)
    assert "malformed" in json.loads(reply.body.splitlines()[-1])["error"]["message"]


def test_a_destination_that_is_none_is_never_judged_or_shown(node, box):
    destinations = [
        (b"a.test\r\nForged: yes", 80),
        (b"\x1b[2J\xff.test", 80),
        (b"a" * 100_000, 80),
        (b"", 80),
        (b"a.test:80", 80),
        (b"a.test", 2**32 - 1),
        (b"Honest.test", 80),
    ]
    with node.api.create() as guest, ExitStack() as streams:
        # Each connection uses up an Accept, so the node sends another.
        start(guest, 'while :; do curl -s --noproxy "*" "$http_proxy"; done')
        listener = streams.enter_context(in_place_of_daemon(node, guest))
        for host, port in destinations:
            stream = streams.enter_context(listener.accept()[0])
            assert stream.recv(MIB) == AN_ACCEPT
            stream.sendall(frame(EVENT, field(BEGAN, field(2, host) + field(3, port))))

        denied = eventually(lambda: guest.query("egress").ok().get("denied"))
    assert [(denial["host"], denial["port"]) for denial in denied] == [("honest.test", 80)]
    assert box.output("echo fine") == "fine\n"


def test_an_endless_stream_is_cut_off_and_harms_no_one(liar, box, saying):
    flooded = threading.Event()

    def flood():
        yield from itertools.repeat(frame(DATA, b"x" * MIB), 64)
        flooded.set()
        yield from itertools.repeat(frame(DATA, b"x") * 10_000)

    with saying(flood()), ThreadPoolExecutor(1) as thread:
        reply = thread.submit(liar.try_exec, "true", timeout_seconds=0.1)
        assert flooded.wait(PATIENCE)
        assert box.output("echo served") == "served\n"
        assert not reply.done()
        assert "timeout" in reply.result().refused(500, "internal")
