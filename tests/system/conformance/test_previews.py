"""A web app in a sandbox works through its preview URL."""

import functools
import random
import re
from concurrent.futures import ThreadPoolExecutor

import pytest
from harness.previews import preview, start_app
from harness.probes import MIB
from harness.shared_box import box_for  # noqa: F401
from harness.upgrades import receive


@pytest.fixture(scope="module")
def visitor_for(box_for):  # noqa: F811
    return functools.cache(lambda node: preview(box_for(node), start_app(box_for(node))))


@pytest.fixture
def visitor(visitor_for, node):
    return visitor_for(node)


def test_a_page_and_what_it_names_by_absolute_path_are_served_without_a_token(visitor):
    page = visitor.request("GET", "/")
    assert page.status == 200

    script = visitor.request("GET", re.search('src="(/.*)"', page.body.decode())[1])
    assert (script.status, script.body) == (200, b"start()")
    assert script.headers["Content-Type"] == "text/javascript"


def test_a_body_goes_both_ways_with_a_length_or_in_chunks(visitor):
    data = random.randbytes(MIB)
    for body in (data, iter([data[:10], data[10:]])):
        reply = visitor.request("POST", "/echo", body)
        assert (reply.status, reply.body == data) == (201, True)


def test_each_server_sent_event_arrives_before_the_next_is_made(visitor):
    with visitor.open("GET", "/events") as events:
        assert events.headers["Content-Type"] == "text/event-stream"
        for word in (b"one", b"two"):
            visitor.request("POST", "/publish", word)
            assert events.readline() + events.readline() == b"data: %b\n\n" % word

        visitor.request("POST", "/publish", b"")
        assert events.read() == b""


def test_a_websocket_keeps_its_protocol_and_the_kinds_of_its_messages(visitor):
    with visitor.websocket("/socket", subprotocols=["reload"]) as connection:
        assert (connection.subprotocol, receive(connection)) == ("reload", "hello")
        for message in ("text €", b"\x00\xff"):
            connection.send(message)
            assert receive(connection) == message
    assert connection.close_code == 1000


def test_requests_that_come_together_are_kept_apart(visitor):
    bodies = [b"%d" % number for number in range(12)]
    with ThreadPoolExecutor(6) as threads:
        replies = threads.map(lambda body: visitor.request("POST", "/echo", body), bodies)
        assert [reply.body for reply in replies] == bodies
