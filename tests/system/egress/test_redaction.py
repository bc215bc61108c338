"""A secret goes only to its own host, and what an origin echoes of it is blanked."""

import gzip
import queue
import zlib
from urllib.parse import quote

import pytest
from harness.internet import (
    API,
    BASIC,
    CONTINUATION,
    FINAL,
    GIT,
    OPEN,
    PASSWORD,
    PING,
    READ,
    TEXT,
    TOKEN,
    accept_websocket,
    echo_frames,
    send_frame,
)
from harness.upgrades import receive
from harness.waiting import PATIENCE

FORMS = {"literal": (API, TOKEN), "basic": (GIT, BASIC), "password": (GIT, PASSWORD)}


class Echo:
    """Has the origin answer with a form of the secret that it was sent."""

    def __init__(self, outbound, origin, host, secret):
        self.outbound = outbound
        self.origin = origin
        self.host = host
        self.secret = secret.encode()
        self.blank = b"*" * len(secret)

    def begin(self, route):
        self.origin.routes["/"] = route
        return self.outbound.http(self.origin, self.host).begin("/")


@pytest.fixture(params=FORMS)
def echo(request, outbound, internet):
    return Echo(outbound, internet.secure, *FORMS[request.param])


def test_the_secret_replaces_what_the_client_sent(outbound, internet):
    for host in (API, GIT):
        outbound.http(internet.secure, host).fetch(headers={"authorization": "Bearer mine"})
    sent = [request.headers.get_all("Authorization") for request in internet.secure.requests]
    assert sent == [[f"Bearer {TOKEN}"], [f"Basic {BASIC}"]]


@pytest.mark.parametrize("other", [OPEN, READ])
def test_a_redirect_to_another_host_carries_no_secret(box, internet, other):
    origin = internet.secure
    origin.routes["/away"] = lambda one: one.answer(302, b"", ("Location", origin.url(other)))
    assert box.output(["curl", "-sS", "--location-trusted", origin.url(API, "/away")]) == "hello"

    first, second = origin.requests
    assert TOKEN in str(first.headers)
    assert second.headers["Host"].startswith(other)
    assert TOKEN not in str(second.headers)


def test_a_secret_is_not_sent_over_plain_http(outbound, internet):
    status, body = outbound.http(internet.plain, API).fetch()
    assert (status, b"allow_plaintext" in body) == (403, True)
    assert not internet.plain.requests


def test_an_echo_in_the_head_and_the_body_is_blanked(echo):
    def refuse(exchange):
        exchange.send_response(401, echo.secret.decode())
        exchange.send_header("X-Seen", f"<{echo.secret.decode()}>")
        exchange.send_header("Content-Length", 2 * len(echo.secret))
        exchange.end_headers()
        exchange.wfile.write(echo.secret * 2)

    response = echo.begin(refuse)
    assert echo.secret.decode() not in response.reason
    assert response.headers["X-Seen"] == f"<{echo.blank.decode()}>"
    assert (response.status, response.read()) == (401, echo.blank * 2)


def test_an_echo_in_a_url_is_blanked(outbound, internet):
    encoded = quote(PASSWORD, safe="")
    echo = Echo(outbound, internet.secure, GIT, encoded)
    response = echo.begin(lambda one: one.answer(302, b"", ("Location", f"/in?key={encoded}")))
    assert response.headers["Location"] == f"/in?key={echo.blank.decode()}"


def test_an_event_is_blanked_wherever_a_chunk_ends(echo):
    """The rest is sent only once the client has what came before, so the proxy sees each cut."""
    cuts = range(1, len(echo.secret))
    seen = queue.Queue()

    def send_events(exchange):
        exchange.begin_chunks(("Content-Type", "text/event-stream"))
        for cut in cuts:
            exchange.send_chunk(b"data: " + echo.secret[:cut])
            seen.get(timeout=PATIENCE)
            exchange.send_chunk(echo.secret[cut:] + b"\n\n")
        exchange.send_chunk(b"")

    response = echo.begin(send_events)
    for _ in cuts:
        assert response.read(6) == b"data: "
        seen.put(True)
        assert response.read(len(echo.secret) + 2) == echo.blank + b"\n\n"
    assert response.read() == b""


def test_an_echo_of_one_byte_a_chunk_is_blanked_and_a_mere_start_is_kept(echo):
    def dribble(exchange):
        exchange.begin_chunks()
        for byte in echo.secret + b" " + echo.secret[:5]:
            exchange.send_chunk(bytes([byte]))
        exchange.send_chunk(b"")

    assert echo.begin(dribble).read() == echo.blank + b" " + echo.secret[:5]


def test_an_echo_in_a_trailer_does_not_arrive(echo):
    def trail(exchange):
        exchange.begin_chunks(("Trailer", "X-Seen"))
        exchange.wfile.write(b"2\r\nok\r\n0\r\nX-Seen: %b\r\n\r\n" % echo.secret)

    echo.origin.routes["/"] = trail
    client = echo.outbound.http(echo.origin, echo.host)
    with client.begin("/", headers={"Connection": "close", "TE": "trailers"}) as response:
        raw = response.fp.read()
    assert b"ok" in raw and echo.secret not in raw


COMPRESSORS = {
    "gzip": ("gzip", gzip.compress),
    "two-members": ("gzip", lambda text: gzip.compress(text[:10]) + gzip.compress(text[10:])),
    "deflate": ("deflate", zlib.compress),
}


@pytest.mark.parametrize("compressor", COMPRESSORS)
def test_a_compressed_echo_is_blanked(echo, compressor):
    coding, compress = COMPRESSORS[compressor]
    filler = b"." * 100_000
    body = compress(echo.secret + filler + echo.secret)
    response = echo.begin(lambda exchange: exchange.answer(200, body, ("Content-Encoding", coding)))
    assert response.headers["Content-Encoding"] is None
    assert response.read() == echo.blank + filler + echo.blank


def test_a_coding_that_cannot_be_checked_is_withheld(outbound, internet):
    echo = Echo(outbound, internet.secure, API, TOKEN)
    response = echo.begin(lambda one: one.answer(200, b"opaque", ("Content-Encoding", "br")))
    assert (response.status, b"opaque" in response.read()) == (502, False)


def test_an_echo_across_websocket_fragments_is_blanked(echo):
    cuts = range(len(echo.secret) + 1)

    def send_fragments(exchange):
        accept_websocket(exchange)
        for cut in cuts:
            send_frame(exchange, TEXT, b"<" + echo.secret[:cut])
            send_frame(exchange, FINAL | PING, b"")
            send_frame(exchange, FINAL | CONTINUATION, echo.secret[cut:] + b">")
        echo_frames(exchange)

    echo.origin.routes["/"] = send_fragments
    connection = echo.outbound.websocket(echo.origin, echo.host, "/")
    for _ in cuts:
        assert receive(connection).encode() == b"<" + echo.blank + b">"
    assert "Sec-WebSocket-Extensions" not in echo.origin.requests[0].headers
