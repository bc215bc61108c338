"""Malformed and oversized requests are refused at the stated limits, and the node goes on."""

import json

import pytest
from api.wire import ask, chunked, head

KIB = 1 << 10
MAX_HEAD = 16 * KIB
MAX_BODY = 4096 * KIB
MAX_ARGUMENT = 128 * KIB - 1


@pytest.fixture(autouse=True)
def node_goes_on(box):
    yield
    assert box.output("echo fine") == "fine\n"


def with_head_of(box, size):
    bare = len(head(box.api, "GET", box.path, "Padding: "))
    return ask(box.api, head(box.api, "GET", box.path, "Padding: " + "x" * (size - bare)))


def with_body_of(box, size):
    return box.api.request("POST", f"{box.path}/exec", b'{"command": ":"}'.ljust(size))


def with_chunked_body_of(box, size):
    return box.api.request("POST", f"{box.path}/exec", iter([b'{"command": ":"}'.ljust(size)]))


def with_streamed_command_of(box, size):
    return box.api.request("POST", f"{box.path}/exec/stream", b'{"command": ":"}'.rjust(size))


def with_argv_of(box, size):
    """Each argument counts with its terminator."""
    whole, rest = divmod(size - len("true\0") - 1, KIB)
    return box.try_exec(["true", *["x" * (KIB - 1)] * whole, "x" * rest])


def with_env_of(box, size):
    return box.try_exec(":", env={"A": "x" * 998, "B": "x" * (size - 1002)})


def create(box, headers=None, **spec):
    return box.api.request("POST", "/v1/sandboxes", spec, headers)


LIMITS = {
    "head": (MAX_HEAD, with_head_of),
    "body": (MAX_BODY, with_body_of),
    "chunked body": (MAX_BODY, with_chunked_body_of),
    "streamed command": (MAX_BODY, with_streamed_command_of),
    "argv": (512 * KIB, with_argv_of),
    "env": (128 * KIB, with_env_of),
    "argument": (MAX_ARGUMENT, lambda box, size: box.try_exec(["true", "x" * size])),
    "shell line": (MAX_ARGUMENT, lambda box, size: box.try_exec(":".ljust(size))),
    "variable": (MAX_ARGUMENT, lambda box, size: box.try_exec(":", env={"A": "x" * (size - 2)})),
    "path": (4095, lambda box, size: box.get("etc/hosts".rjust(size, "/"))),
    "cwd": (4095, lambda box, size: box.try_exec(":", cwd="tmp".rjust(size, "/"))),
    "labels": (64, lambda box, size: create(box, labels={str(n): "" for n in range(size)})),
    "label name": (256, lambda box, size: create(box, labels={"x" * size: ""})),
    "label value": (256, lambda box, size: create(box, labels={"a": "x" * size})),
    "idempotency key": (256, lambda box, size: create(box, {"Idempotency-Key": "x" * size})),
}


@pytest.mark.parametrize("name", LIMITS)
def test_a_request_at_a_limit_works(box, name):
    limit, send = LIMITS[name]
    reply = send(box, limit)
    assert reply.status in (200, 201), reply.body
    assert b'"exit_code"' not in reply.body or b'"exit_code":0' in reply.body


@pytest.mark.parametrize("name", LIMITS)
def test_a_request_just_over_a_limit_is_told_the_limit(box, name):
    limit, send = LIMITS[name]
    assert str(limit) in send(box, limit + 1).refused(413, "too_large")


def test_json_may_nest_32_levels_and_no_more(box):
    def nested(depth):
        return create(box, volumes=json.loads("[" * (depth - 1) + "]" * (depth - 1)))

    assert "must be an object" in nested(32).refused(400, "invalid_argument")
    assert "32" in nested(33).refused(400, "invalid_argument")


def test_a_huge_length_is_refused_before_its_body_comes(api):
    request = head(api, "POST", "/v1/sandboxes", f"Content-Length: {1 << 60}")
    ask(api, request).refused(413, "too_large")


def test_a_head_that_never_ends_is_refused(api):
    ask(api, b"GET /healthz HTTP/1.1\r\n" + b"A: b\r\n" * 3000).refused(413, "too_large")


@pytest.mark.parametrize(
    "garbage",
    [
        b"\x16\x03\x01\x02\x00\x01\x00\x01\xfc\x03\x03",
        b"hello\r\n\r\n",
        b"GET /healthz HTTP/9.9\r\n\r\n",
        b"GET /healthz HTTP/1.1\n\n",
        b"GET /%zz HTTP/1.1\r\n\r\n",
        b"GET /healthz HTTP/1.1\r\nNo colon\r\n\r\n",
    ],
    ids=["tls", "words", "version", "bare line feeds", "escape", "field"],
)
def test_what_is_not_http_is_refused(api, garbage):
    ask(api, garbage).refused(400, "invalid_argument")


@pytest.mark.parametrize(
    ("fields", "body"),
    [
        (["Transfer-Encoding: chunked"], b"zz\r\n{}\r\n0\r\n\r\n"),
        (["Transfer-Encoding: chunked"], b"1\r\n{}\r\n0\r\n\r\n"),
        (["Transfer-Encoding: chunked"], b"f" * 17 + b"\r\n"),
        (["Transfer-Encoding: gzip"], b"{}"),
        (["Transfer-Encoding: chunked", "Content-Length: 2"], chunked(b"{}", b"")),
        (["Content-Length: 2", "Content-Length: 3"], b"{} "),
        (["Content-Length: -1"], b""),
    ],
    ids=["size", "overrun", "overflow", "coding", "both", "two lengths", "negative"],
)
def test_bad_framing_is_refused(api, fields, body):
    ask(api, head(api, "POST", "/v1/sandboxes", *fields) + body).refused(400, "invalid_argument")


@pytest.mark.parametrize("route", ["exec", "exec/stream"])
@pytest.mark.parametrize(
    ("body", "words"),
    [
        (b"command=true", "invalid JSON"),
        (b'{"command": "true"', "invalid JSON"),
        (b'{"command": "\xff"}', "invalid JSON"),
        (b'{"command": "true", "timeout_seconds": 1e999}', '"timeout_seconds" must be at most'),
        (b"[" * 100_000, "32 levels"),
        (b'["true"]', "must be an object"),
        (b"{}", '"argv" or "command"'),
        (b'{"argv": ["true"], "command": "true"}', "not both"),
        (b'{"argv": "true"}', '"argv" must be an array'),
        (b'{"argv": ["a\\u0000b"]}', "NUL"),
        (b'{"comand": "true"}', 'did you mean "command"'),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_command_is_refused_with_the_cause(api, box, route, body, words):
    assert words in api.request("POST", f"{box.path}/{route}", body).refused(
        400, "invalid_argument"
    )


@pytest.mark.parametrize("sandbox_id", ["%FF%FE", "%00", "..", "a%2Fb", "x" * 5000], ids=range(5))
def test_an_odd_id_is_not_found(api, sandbox_id):
    api.request("GET", f"/v1/sandboxes/{sandbox_id}").refused(404, "not_found")
