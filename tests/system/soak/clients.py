"""A crowd of clients, of which most behave, some stall and some vanish."""

import json
import random
import socket
import struct
from collections import Counter, deque
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from threading import Lock

from api.wire import Wire, chunked, head
from harness.waiting import PATIENCE
from snapshots.seeded import SEED

CLIENTS = 32

# A stall lasts until this many later ones have begun.
STALLS_AT_ONCE = 12

BRIEF = {"ttl_seconds": 0.3}
CHUNKED = "Transfer-Encoding: chunked"
LARGE_FILE = "/usr/bin/python3"
BLOCK = bytes(range(256)) * 256


def post(api, path, body):
    data = json.dumps(body).encode()
    return head(api, "POST", path, f"Content-Length: {len(data)}") + data


def stream(box, command):
    """Its stdin stays open."""
    line = json.dumps({"command": command}).encode() + b"\n"
    return head(box.api, "POST", f"{box.path}/exec/stream", CHUNKED) + chunked(line)


def half_an_upload(box):
    return head(box.api, "PUT", box.file_route("half"), f"Content-Length: {2 * len(BLOCK)}") + BLOCK


def half_a_request(box, chance):
    request = post(box.api, f"{box.path}/exec", {"argv": ["true"]})
    return request[: chance.randrange(1, len(request))]


STALLS = {
    "half a request": half_a_request,
    "half an upload": lambda box, _: half_an_upload(box),
    "an unread reply": lambda box, _: post(
        box.api, f"{box.path}/exec", {"command": "yes | head -c 500000"}
    ),
    "an unread download": lambda box, _: head(box.api, "GET", box.file_route(LARGE_FILE)),
    "an unread stream": lambda box, _: stream(box, "exec yes"),
}


def send(api, request, chance):
    """Half of these connections end with a reset, as a killed client's may."""
    wire = Wire(api)
    if chance.random() < 0.5:
        wire.socket.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
    wire.send(request)
    return wire


def let_the_node_catch_up(api):
    """So that it has usually begun on what another connection sent before."""
    api.request("GET", "/healthz").ok()


def abandon(box):
    """A lease that was short from the start could end too soon on a busy machine."""
    box.post("lease", **BRIEF).ok()


def part_with(box, chance):
    if chance.random() < 0.75:
        box.remove()
    else:
        abandon(box)


class Crowd:
    """The seed and a lifecycle's number decide what it does, but not how it meets the others."""

    def __init__(self, api, after_each):
        self.api = api
        self.after_each = after_each
        self.played = Counter()
        self.stalls = deque()
        self.lock = Lock()
        self.weights = {
            self.behave: 70,
            self.stall: 14,
            self.vanish_in_a_create: 4,
            self.vanish_in_a_command: 4,
            self.vanish_in_an_upload: 3,
            self.vanish_in_a_delete: 3,
            self.walk_away: 2,
        }

    def run(self, lifecycles):
        """Afterwards no client is connected, and each sandbox is deleted or about to expire."""
        first = self.played.total()
        with ExitStack() as stack:
            stack.callback(self.end_stalls, keep=0)
            clients = stack.enter_context(ThreadPoolExecutor(CLIENTS))
            self.played.update(clients.map(self.live, range(first, first + lifecycles)))

    def live(self, number):
        chance = random.Random(f"{SEED}/{number}")
        (role,) = chance.choices(list(self.weights), self.weights.values())
        role(chance)
        self.after_each()
        return role.__name__

    def behave(self, chance):
        box = self.api.create()
        word = chance.randbytes(8).hex()
        content = BLOCK[: chance.randrange(len(BLOCK))]
        box.put("in", content).ok()

        command = f"echo {word}; exec mv in out"
        if chance.random() < 0.5:
            assert box.output(command) == f"{word}\n"
        else:
            assert box.stream(command)[0] == f"{word}\n".encode()

        assert box.get("out").body == content
        box.remove()

    def stall(self, chance):
        box = self.api.create()
        request = chance.choice(list(STALLS.values()))(box, chance)
        wire = send(self.api, request, chance)
        with self.lock:
            self.stalls.append((box, wire, chance))
        self.end_stalls(keep=STALLS_AT_ONCE)

    def end_stalls(self, keep):
        while True:
            with self.lock:
                if len(self.stalls) <= keep:
                    return
                box, wire, chance = self.stalls.popleft()
            with wire:
                part_with(box, chance)

    def vanish_in_a_create(self, chance):
        with send(self.api, post(self.api, "/v1/sandboxes", BRIEF), chance):
            for _ in range(chance.randrange(4)):
                let_the_node_catch_up(self.api)

    def vanish_in_a_command(self, chance):
        box = self.api.create()
        with send(self.api, stream(box, "sleep 1000 & echo up; wait"), chance) as wire:
            wire.socket.settimeout(PATIENCE)
            assert any(b'"stdout"' in line for line in wire.reader)
        part_with(box, chance)

    def vanish_in_an_upload(self, chance):
        box = self.api.create()
        with send(self.api, half_an_upload(box), chance):
            box.query("files/stat", path=".").ok()
        part_with(box, chance)

    def vanish_in_a_delete(self, chance):
        """The node may never read a request whose connection is reset, hence the lease."""
        box = self.api.create()
        abandon(box)
        with send(self.api, head(self.api, "DELETE", box.path), chance):
            let_the_node_catch_up(self.api)

    def walk_away(self, _chance):
        self.api.create(**BRIEF)
