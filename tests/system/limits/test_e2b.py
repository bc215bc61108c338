"""Limits of the E2B transport, with no SDK."""

import base64
import json
import struct
from concurrent.futures import ThreadPoolExecutor

import pytest
from harness.processes import list_processes
from harness.thoroughness import only_if_thorough
from harness.waiting import eventually
from limits.e2b_caller import JSON, Caller
from limits.support import KIB, MIB, each


def head(name="note", size=0):
    """Of a part, from the line break after its boundary to the empty line."""
    disposition = f'\r\nContent-Disposition: form-data; name="file"; filename="{name}"'
    return f"{disposition}\r\nPadding: ".ljust(size - 4, "x") + "\r\n\r\n"


def with_body_of(caller, size):
    body = b'{"timeout": 3600}'.ljust(size)
    return caller.control("POST", f"/sandboxes/{caller.box.id}/timeout", body)


def with_message_of(caller, size):
    return caller.post("/filesystem.Filesystem/Stat", b'{"path": "/"}'.ljust(size))


def with_code_of(caller, size):
    return caller.post("/execute", b'{"code": "1"}'.ljust(size), port=49999)


def with_files(caller, count):
    return caller.upload(*(head(f"form/{number}") for number in range(count)))


def with_entries(caller, count):
    caller.box.output(f"mkdir -p many; cd many; seq {count} | xargs touch")
    return caller.post("/filesystem.Filesystem/ListDir", {"path": "/work/many"})


REQUESTS = {
    "body": (MIB, 413, with_body_of),
    "message": (8 * MIB, 413, with_message_of),
    "code": (16 * MIB, 413, with_code_of),
    "boundary": (70, 400, lambda caller, size: caller.upload(head(), boundary="x" * size)),
    "head of a part": (16 * KIB, 400, lambda caller, size: caller.upload(head(size=size))),
    "page": (1000, 400, lambda caller, n: caller.control("GET", f"/v2/sandboxes?limit={n}")),
    "files of a form": pytest.param((10_000, 400, with_files), marks=only_if_thorough),
    "entries": pytest.param((100_000, 400, with_entries), marks=only_if_thorough),
}


@each(REQUESTS)
def test_a_request(caller, row):
    limit, status, send = row
    reply = send(caller, limit)
    assert reply.status in (200, 204), reply.body
    assert str(limit) in send(caller, limit + 1).ok(status)["message"]


def start(caller, size=0, **process):
    message = json.dumps({"process": {"cmd": "true", **process}}).encode().ljust(size)
    envelope = struct.pack(">BI", 0, len(message)) + message
    kind = {"Content-Type": "application/connect+json"}
    return caller.post("/process.Process/Start", envelope, kind).body


def test_a_streamed_message(caller):
    assert b'"exited":true' in start(caller, 8 * MIB)
    assert b'"resource_exhausted"' in start(caller, 8 * MIB + 1)


def test_nesting(caller):
    def stat(levels):
        body = '{"path": "/", "unknown": ' + "[" * (levels - 1) + "]" * (levels - 1) + "}"
        return caller.post("/filesystem.Filesystem/Stat", body.encode())

    stat(64).ok()
    assert "nests deeper" in stat(65).ok(400)["message"]


def test_a_note(caller):
    def note_with(padding):
        with ThreadPoolExecutor(1) as thread:
            thread.submit(start, caller, cmd="sleep", args=["60"], envs={"PADDING": "x" * padding})
            (job,) = eventually(lambda: list_processes(caller.box))
            caller.box.output(f"kill {job['pid']}")
        return job["note"]

    room = 4 * KIB - len(note_with(0))
    assert len(note_with(room)) == 4 * KIB
    assert "PADDING" not in note_with(room + 1)


def test_the_file_of_users(caller):
    """The limit falls after a user's id, and then before it."""
    known = caller.box.get("/etc/passwd").body
    user = JSON | {"Authorization": "Basic " + base64.b64encode(b"edge:").decode()}
    for size, status in [(MIB, 200), (MIB + 1, 401)]:
        users = known + b"\nedge:x:0".rjust(size - len(known), b"#") + b":0::/:/bin/sh\n"
        caller.box.put("/etc/passwd", users).ok()
        caller.post("/filesystem.Filesystem/Stat", {"path": "/"}, user).ok(status)
    caller.box.put("/etc/passwd", known).ok()


@only_if_thorough
def test_contexts(node):
    caller = Caller(node)
    with caller.box:
        *made, refused = (caller.post("/contexts", {}, port=49999) for _ in range(65))
    assert len({reply.ok()["id"] for reply in made}) == 64
    assert "64 contexts" in refused.ok(503)["message"]


def test_a_contexts_id(caller):
    """Each id has a record, and names the port of the usual context."""
    caller.post("/execute", {"code": "1"}, port=49999)
    for size, status in [(64, 200), (65, 404)]:
        name = "61100-".ljust(size, "x")
        caller.box.put(f"/tmp/.cloche-contexts/{name}", b"").ok()
        reply = caller.post("/execute", {"code": "1", "context_id": name}, port=49999)
        caller.box.output(["rm", f"/tmp/.cloche-contexts/{name}"])
        assert reply.status == status, reply.body
