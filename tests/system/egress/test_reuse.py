"""Connections to origins are used again, but only by the sandbox and host that they were for."""

from harness.egress import audit_lines
from harness.internet import API, GIT, OPEN, USUAL_EGRESS
from harness.waiting import eventually


def connections_used(origin):
    return [request.connection for request in origin.requests]


def test_a_sandboxs_clients_share_one_upstream_connection(outbound, internet):
    for _ in range(3):
        with outbound.http(internet.secure, API) as client:
            assert client.fetch() == client.fetch() == (200, b"hello")
        with outbound.http(internet.plain, OPEN, "proxy") as client:
            assert client.fetch(internet.plain.url(OPEN)) == (200, b"hello")
    assert len(internet.secure.connections) == len(internet.plain.connections) == 1


def test_two_sandboxes_never_share_one(node, outbound, internet):
    client = outbound.http(internet.secure, API)
    client.fetch()
    with node.api.create(egress=USUAL_EGRESS) as other:
        assert other.output(["curl", "-sS", internet.secure.url(API)]) == "hello"
        client.fetch()
        assert len(internet.secure.open & set(internet.secure.connections)) == 2

    first, others, again = connections_used(internet.secure)
    assert first == again != others
    eventually(lambda: internet.secure.connections[1] not in internet.secure.open)


def test_two_hosts_at_one_address_never_share_one(outbound, internet):
    for host in (API, GIT):
        outbound.http(internet.secure, host).fetch()
    assert len(set(connections_used(internet.secure))) == 2


def test_one_that_the_origin_has_closed_is_replaced(outbound, internet):
    def answer_and_hang_up(exchange):
        exchange.answer(200, b"bye")
        exchange.close_connection = True

    origin = internet.secure
    origin.routes["/last"] = answer_and_hang_up
    client = outbound.http(origin, API)
    assert client.fetch("/last") == (200, b"bye")
    eventually(lambda: origin.connections[0] not in origin.open)
    assert client.fetch(method="POST", body=b"once") == (200, b"hello")


def test_a_get_that_meets_a_closing_connection_is_repeated_and_a_post_is_not(outbound, internet):
    def hang_up_once(exchange):
        del origin.routes["/"]
        exchange.read_body()
        exchange.close_connection = True

    origin = internet.secure
    client = outbound.http(origin, API)
    client.fetch()
    for method, status in [("GET", 200), ("POST", 502)]:
        origin.routes["/"] = hang_up_once
        assert client.fetch(method=method)[0] == status
    assert [request.method for request in origin.requests] == ["GET", "GET", "GET", "POST"]


def test_one_whose_answer_was_abandoned_is_not_used_again(node, outbound, internet):
    origin = internet.secure
    origin.routes["/abandoned"] = lambda exchange: exchange.answer(200, bytes(64 << 20))
    earlier = len(audit_lines(node))
    with outbound.http(origin, API) as client:
        client.begin("/abandoned").close()
    eventually(lambda: "/abandoned" in [line.get("path") for line in audit_lines(node)[earlier:]])

    assert outbound.http(origin, API).fetch() == (200, b"hello")
    assert len(set(connections_used(origin))) == 2
