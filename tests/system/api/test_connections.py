"""Keep-alive, pipelining, and the limits on connections."""

import select

from api.wire import Wire, ask, chunked, head
from harness.machines import plain_node


def test_one_connection_serves_many_requests_and_survives_refusals(api, box):
    with Wire(api) as wire:
        for target, status in [(box.path, 200), ("/v1/sandboxes/none", 404), ("/healthz", 200)]:
            wire.send(head(api, "GET", target))
            assert wire.reply().status == status


def test_pipelined_requests_are_answered_in_order(api, box):
    bodies = [b'{"command": "echo %d"}' % number for number in range(20)]
    with Wire(api) as wire:
        for body in bodies:
            wire.send(head(api, "POST", f"{box.path}/exec", f"Content-Length: {len(body)}") + body)
        assert [int(wire.reply().ok()["stdout"]) for _ in bodies] == list(range(20))


def test_a_request_may_arrive_one_byte_at_a_time(api, box):
    request = head(api, "POST", f"{box.path}/exec", "Transfer-Encoding: chunked")
    with Wire(api) as wire:
        for byte in request + chunked(b'{"command":', b'"echo whole"}', b""):
            wire.send(bytes([byte]))
            api.request("GET", "/healthz").ok()
        assert wire.reply().ok()["stdout"] == "whole\n"


def test_the_unread_body_of_a_refused_request_is_never_taken_for_a_request(api):
    body = head(api, "GET", "/healthz")
    with Wire(api) as wire:
        wire.send(head(api, "POST", "/nowhere", f"Content-Length: {len(body)}") + body)
        wire.reply().refused(404, "not_found")
        assert wire.is_closed_by_node()


def test_a_refusal_spares_the_client_its_upload(api):
    fields = ("Expect: 100-continue", "Content-Length: 1000000000")
    ask(api, head(api, "PUT", "/v1/sandboxes/none/files?path=a", *fields)).refused(404, "not_found")


def test_connection_close_is_honoured(api):
    with Wire(api) as wire:
        wire.send(head(api, "GET", "/healthz", "Connection: close"))
        wire.reply().ok()
        assert wire.is_closed_by_node()


def test_idle_seconds_closes_silent_connections_but_not_waiting_ones(site, home):
    node = plain_node(site, home, http={"idle_seconds": 1})
    with node, Wire(node.api) as silent, Wire(node.api) as unfinished:
        unfinished.send(b"GET /healthz HTTP/1.1\r\n")
        assert node.api.create().output("sleep 1.5; echo late") == "late\n"
        assert silent.is_closed_by_node()
        assert unfinished.is_closed_by_node()


def test_a_connection_over_the_limit_waits_for_one_to_close(site, home):
    with plain_node(site, home, http={"max_connections": 2}) as node:
        request = head(node.api, "GET", "/healthz")
        with Wire(node.api) as first, Wire(node.api) as second, Wire(node.api) as third:
            third.send(request)
            for wire in (first, second) * 5:
                wire.send(request)
                wire.reply().ok()
            assert not select.select([third.socket], [], [], 0)[0]

            first.send(head(node.api, "GET", "/healthz", "Connection: close"))
            first.reply().ok()
            third.reply().ok()
