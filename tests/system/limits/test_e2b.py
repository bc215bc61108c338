"""Limits of the E2B transport, with no SDK."""

import json
import struct

import pytest
from harness.api import Api, Sandbox
from harness.thoroughness import only_if_thorough
from limits.support import KIB, MIB, each

JSON = {"Content-Type": "application/json"}


class Caller:
    """It has one sandbox, which `box` is in the node's own API."""

    def __init__(self, node):
        endpoints = json.loads((node.data_dir / "node.json").read_text())["endpoints"]
        (url,) = (one["url"] for one in endpoints if one["protocol"] == "e2b")
        self.api = Api(url, None)
        self.key = {"X-API-Key": node.api.token}

        made = self.control("POST", "/v2/sandboxes", {"templateID": "base", "timeout": 3600})
        self.record = made.ok(201)
        self.box = Sandbox(node.api, {"id": self.record["sandboxID"]})

    def control(self, method, path, body=None):
        return self.api.request(method, path, body, self.key)

    def post(self, path, body, headers=JSON, port=49983):
        route = {
            "E2b-Sandbox-Id": self.box.id,
            "E2b-Sandbox-Port": str(port),
            "X-Access-Token": self.record["envdAccessToken"],
        }
        return self.api.request("POST", path, body, route | headers)

    def upload(self, *heads, boundary="edge"):
        parts = "".join(f"--{boundary}{head}content\r\n" for head in heads)
        kind = {"Content-Type": f"multipart/form-data; boundary={boundary}"}
        return self.post("/files", f"{parts}--{boundary}--\r\n".encode(), kind)


@pytest.fixture(scope="module")
def caller(node):
    caller = Caller(node)
    with caller.box:
        yield caller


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


def test_a_streamed_message(caller):
    def start(size):
        message = b'{"process": {"cmd": "true"}}'.ljust(size)
        envelope = struct.pack(">BI", 0, size) + message
        kind = {"Content-Type": "application/connect+json"}
        return caller.post("/process.Process/Start", envelope, kind).body

    assert b'"exited":true' in start(8 * MIB)
    assert b'"resource_exhausted"' in start(8 * MIB + 1)


@only_if_thorough
def test_contexts(node):
    caller = Caller(node)
    with caller.box:
        *made, refused = (caller.post("/contexts", {}, port=49999) for _ in range(65))
    assert len({reply.ok()["id"] for reply in made}) == 64
    assert "64 contexts" in refused.ok(503)["message"]
