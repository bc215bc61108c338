"""Sound inputs for each fuzz target, from which it mutates its way to the rest."""

import json
import ssl
import struct
from contextlib import suppress


def frame(kind, payload):
    return struct.pack("<BI", kind, len(payload)) + payload


def packet(kind, stream, payload=b""):
    return struct.pack("<BII", kind, stream, len(payload)) + payload + b"\xa5"


def envelope(payload):
    return struct.pack(">BI", 0, len(payload)) + payload


def query(name, kind=1):
    labels = b"".join(bytes([len(label)]) + label for label in name.split(b"."))
    return struct.pack(">6H", 7, 0x100, 1, 0, 0, 0) + labels + struct.pack(">BHH", 0, kind, 1)


def socks(address):
    return b"\5\2\2\0" + b"\5\1\0" + address + b"\1\xbb"


def client_hello():
    sent = ssl.MemoryBIO()
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    with suppress(ssl.SSLWantReadError):
        context.wrap_bio(ssl.MemoryBIO(), sent, server_hostname="example.com").do_handshake()
    return sent.read()


def message(**members):
    return json.dumps({"jsonrpc": "2.0", **members}).encode() + b"\n"


def manifest(**files):
    about = {"version": 1, "kind": "namespace", "contents": "disk", "image_digest": "sha256:0"}
    return json.dumps({**about, "files": files, "machine": {"cpus": 1}}).encode()


def s3_object(data, **files):
    index = json.dumps({"files": files}).encode()
    return (b"cloche-s3 1 %d" % len(index)).ljust(40) + index + data


SCRIPT = b"""\
# /// script
# requires-python = ">=3.11, !=3.12.*"
# dependencies = ["requests[socks]<3; python_version >= '3.8' and os_name != 'nt'", "rich", "a"]
# [tool.uv]
# exclude-newer = "2025-01-01T00:00:00Z"
# find-links = ["https://example.com/wheels"]
# [[tool.uv.index]]
# url = "https://example.com/simple"
# default = true
# [tool.uv.sources]
# a = { git = "https://example.com/a.git", tag = "v1", subdirectory = "src" }
# ///
import rich
"""

FORM = (
    b'--edge\r\nContent-Disposition: form-data; name="file"; filename="a \\"b\\".txt"\r\n'
    b"Content-Type: text/plain\r\n\r\none\r\n--edg\r\n"
    b"--edge\r\ncontent-disposition: form-data; name=other\r\n\r\n\r\n--edge--\r\n"
)

SEEDS = {
    "connect": [envelope(b'{"process":{"cmd":"true"}}') + envelope(b""), FORM],
    "dns": [query(b"Example.com"), query(b"a.localhost"), query(b"1.in-addr.arpa", 12)],
    "frames": [frame(1, b"\x0a\0") + frame(2, b"output") + frame(5, b"\1") + frame(4, b"")],
    "mcp": [
        message(id=1, method="initialize", params={"protocolVersion": "2025-06-18"})
        + message(method="notifications/cancelled", params={"requestId": "a"})
        + message(id=2, result={}),
        message(
            id="\U0001f600\ud83d",
            method="tools/call",
            params={"name": "exec", "arguments": {"a": [1.5]}, "_meta": {"progressToken": 1}},
        ),
    ],
    "multiplexer": [
        packet(3, 1, b"reply") + packet(4, 2, b"\7\0\0\0") + b"\0\0" + packet(5, 1),
        packet(2, 1) + packet(3, 1, b"request") + packet(5, 1) + packet(6, 0),
    ],
    "proxy": [
        b"CONNECT [::ffff:7f00:1]:443 HTTP/1.1\r\nHost: a\r\n\r\n",
        b"POST http://u:p@0x7f.1:80/a/%2e/b%41?q HTTP/1.1\r\nConnection: x\r\nX: 1\r\n"
        b"Transfer-Encoding: chunked\r\n\r\n3;e=1\r\nabc\r\n0\r\nT: 1\r\n\r\n",
        "PUT https://B\u00fccher.example./ HTTP/1.0\r\nContent-Length: 1\r\n\r\na".encode()
        + b"GET /a;b/c HTTP/1.1\r\n\r\n",
        client_hello(),
    ],
    "script": [SCRIPT, b"A_b[c,d] @ https://example.com/a.whl ; extra == 'e'", b"~=1!3.1rc1,<4"],
    "snapshot": [
        manifest(disk={"size": 4}),
        manifest(disk={"size": 4, "checksum": "0"}),
        s3_object(b"abcd", disk={"size": 9, "checksum": "0", "extents": [0, 1, 6, 9]}),
    ],
    "socks": [socks(b"\1\x7f\0\0\1"), socks(b"\3\x0bexample.com"), socks(b"\4" + bytes(16))],
}
