"""Requests that no SDK sends. Errors of RPCs have the forms of the Connect protocol."""

import gzip
import json
import struct

import pytest

from .support import access, output, refusal, route_to

MESSAGE, COMPRESSED, END = 0, 1, 2
STREAM = {"Content-Type": "application/connect+json"}
UNARY = {"Content-Type": "application/json"}
START = json.dumps({"process": {"cmd": "touch", "args": ["ran"]}}).encode()


def frame(payload, flags=MESSAGE):
    return struct.pack(">BI", flags, len(payload)) + payload


def frames_in(body):
    while body:
        flags, size = struct.unpack(">BI", body[:5])
        yield flags, json.loads(body[5 : 5 + size])
        body = body[5 + size :]


@pytest.fixture
def post(node, box):
    return lambda path, body, headers: node.request(
        "POST", path, body, route_to(box) | access(box) | headers
    )


def test_a_sound_frame_may_come_in_any_pieces(box, post):
    reply = post("/process.Process/Start", (bytes([byte]) for byte in frame(START)), STREAM)
    assert (reply.status, reply.headers["Content-Type"]) == (200, STREAM["Content-Type"])

    (_, first), (_, last), end = frames_in(reply.body)
    assert first["event"]["start"]["pid"] > 0 and last["event"]["end"]["exited"]
    assert end == (END, {})
    assert box.files.exists("ran")


BAD_STREAMS = {
    "empty": (b"", "invalid_argument"),
    "half a head": (b"\0\0\0", "invalid_argument"),
    "half a message": (frame(START)[:-1], "invalid_argument"),
    "no frame": (START, "invalid_argument"),
    "two messages": (frame(START) * 2, "invalid_argument"),
    "trailing byte": (frame(START) + b"\0", "invalid_argument"),
    "compressed": (frame(gzip.compress(START), COMPRESSED), "invalid_argument"),
    "a server's flag": (frame(START, END), "invalid_argument"),
    "4 GiB": (b"\0\xff\xff\xff\xff" + START, "resource_exhausted"),
    "not JSON": (frame(b"\xff{"), "invalid_argument"),
    "deep JSON": (frame(b'{"a":' + b"[" * 100_000), "invalid_argument"),
    "wrong type": (frame(b'{"process": {"cmd": 7}}'), "invalid_argument"),
    "no process": (frame(b"{}"), "invalid_argument"),
}


@pytest.mark.parametrize(("body", "code"), BAD_STREAMS.values(), ids=BAD_STREAMS)
def test_a_bad_stream_runs_nothing(box, post, body, code):
    reply = post("/process.Process/Start", body, STREAM)
    ((flags, end),) = frames_in(reply.body)
    assert (reply.status, flags, end["error"]["code"]) == (200, END, code)
    assert "ran" not in output(box, "ls")


def test_input_must_first_name_its_command(post):
    reply = post("/process.Process/StreamInput", frame(b'{"data": {"input": {}}}'), STREAM)
    ((flags, end),) = frames_in(reply.body)
    assert (flags, end["error"]["code"]) == (END, "invalid_argument")


@pytest.mark.parametrize(
    ("body", "headers", "status", "code"),
    [
        (b"{", {}, 400, "invalid_argument"),
        (b"[]", {}, 400, "invalid_argument"),
        (b'{"path": 7}', {}, 400, "invalid_argument"),
        (b'{"path": "/\\u0000"}', {}, 400, "invalid_argument"),
        (b'{"path": "/"}', {"Connect-Timeout-Ms": "soon"}, 400, "invalid_argument"),
        (b'{"path": "/"}', {"Authorization": "Basic !"}, 400, "invalid_argument"),
        (b"\n\x01/", {"Content-Type": "application/proto"}, 415, "unimplemented"),
        (gzip.compress(b"{}", mtime=0), {"Content-Encoding": "gzip"}, 501, "unimplemented"),
    ],
)
def test_a_bad_call_is_refused(post, body, headers, status, code):
    assert post("/filesystem.Filesystem/Stat", body, UNARY | headers).ok(status)["code"] == code


def test_unknown_fields_and_procedures_are_told_apart(post):
    entry = post("/filesystem.Filesystem/Stat", {"path": "/tmp", "newer": 1}, UNARY).ok()["entry"]
    assert entry["name"] == "tmp"
    assert post("/filesystem.Filesystem/Newer", {}, UNARY).ok(501)["code"] == "unimplemented"


FORM = {"Content-Type": "multipart/form-data; boundary=edge"}
PART = b'--edge\r\nContent-Disposition: form-data; name="file"; filename="note"\r\n\r\nnew'


@pytest.mark.parametrize(
    ("body", "headers"),
    [
        (PART, FORM),
        (b"no part at all", FORM),
        (PART + b"\r\n--edge--\r\n", {"Content-Type": "multipart/form-data"}),
        (b"not gzip", {"Content-Encoding": "gzip"}),
        (gzip.compress(b"new" * 1000, mtime=0)[:-9], {"Content-Encoding": "gzip"}),
    ],
    ids=["half a form", "no part", "no boundary", "not gzip", "half of gzip"],
)
def test_a_bad_upload_leaves_the_file_as_it_was(box, post, body, headers):
    box.files.write("note", "old")
    refusal(post("/files?path=note", body, headers), 400)
    assert box.files.read("note") == "old"


@pytest.mark.parametrize("port", ["0", "65536", "http"])
def test_a_bad_port_is_refused(post, port):
    refusal(post("/", b"", {"E2b-Sandbox-Port": port}), 400)


@pytest.mark.parametrize(
    "body",
    [
        b"{",
        {},
        {"templateID": 7},
        {"templateID": "base", "timeout": -1},
        {"templateID": "base", "envVars": {"A": 1}},
    ],
)
def test_a_bad_create_makes_nothing(node, body):
    refusal(node.request("POST", "/v2/sandboxes", body, {"X-API-Key": node.key()}), 400)
    assert node.api.all("sandboxes") == []


def test_an_unknown_route_is_not_found(node):
    refusal(node.request("GET", "/v3/nothing", headers={"X-API-Key": node.key()}), 404)
