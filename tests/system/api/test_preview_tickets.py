"""Whom a preview's URL admits, to what, and for how long."""

from datetime import UTC, datetime
from urllib.parse import urlsplit

import pytest
from harness.machines import plain_config, plain_node, refusal_to_serve, write_config
from harness.previews import Visitor, preview, start_app, try_preview
from harness.upgrades import receive
from websockets.exceptions import ConnectionClosed


@pytest.fixture(scope="module")
def app(box):
    return start_app(box)


def seconds_left(visitor):
    expiry = datetime.fromisoformat(visitor.record["expires_at"])
    return (expiry - datetime.now(UTC)).total_seconds()


def test_each_port_and_sandbox_has_an_origin_of_its_own_that_is_not_the_apis(api, box, app):
    with api.create() as other:
        visitors = [preview(box, app), preview(box, 65535), preview(other, app)]
    urls = [urlsplit(visitor.record["url"]) for visitor in visitors]

    assert len({url.hostname for url in [*urls, urlsplit(api.url)]}) == 4
    for url in urls:
        label, domain = url.hostname.split(".")
        assert (url.scheme, domain, url.path) == ("http", "localhost", "/")
        assert len(label) <= 63


def test_the_api_is_out_of_reach_under_a_previews_name_even_with_its_token(api, box, app):
    visitor = preview(box, app)
    for path in ("/v1/info", "/healthz", "/openapi.json", box.path):
        assert visitor.request("GET", path, headers=api.headers()).ok(418)["target"] == path


def test_a_ticket_is_no_token(api, box, app):
    ticket = preview(box, app).host.split(".")[0]
    reply = api.request("GET", box.path, headers={"Authorization": f"Bearer {ticket}"})
    reply.refused(401, "unauthenticated")


def test_a_ticket_with_any_character_changed_admits_nobody(box, app):
    visitor = preview(box, app)
    ticket, rest = visitor.host.split(".", 1)
    changed = [
        ticket[:index] + ("2" if letter == "1" else "1") + ticket[index + 1 :]
        for index, letter in enumerate(ticket)
    ]
    for label in [*changed, ticket[:-1], ticket + "0", "0" + ticket]:
        reply = Visitor(f"{label}.{rest}", visitor.port).request("GET", "/")
        assert reply.status in (401, 403), (label, reply.body)

    assert Visitor(visitor.host.upper(), visitor.port).request("GET", "/").status == 200


def test_a_preview_lasts_an_hour_unless_told_otherwise(box, app):
    assert seconds_left(preview(box, app)) == pytest.approx(3600, abs=10)
    assert seconds_left(preview(box, app, ttl_seconds=60)) == pytest.approx(60, abs=10)


def test_expiry_ends_open_connections_and_refuses_new_ones(box, app):
    visitor = preview(box, app, ttl_seconds=1)
    with visitor.websocket("/socket") as connection:
        assert receive(connection) == "hello"
        with pytest.raises(ConnectionClosed):
            receive(connection)
    assert seconds_left(visitor) < 0.1

    reply = visitor.request("GET", "/")
    assert (reply.status, b"expired" in reply.body) == (403, True)


def test_a_preview_ends_with_its_sandbox(api):
    with api.create() as box:
        visitor = preview(box, 8000)
    reply = visitor.request("GET", "/")
    assert (reply.status, box.id.encode() in reply.body) == (502, True)
    try_preview(box, port=8000).refused(404, "not_found")


def test_preview_listen_moves_previews_to_a_port_that_has_no_api(site, home, box, app):
    with plain_node(site, home, http={"preview_listen": "127.0.0.1:0"}) as node:
        own = node.api.create()
        visitor = preview(own, start_app(own))
        address = urlsplit(node.api.url)
        assert visitor.port != address.port
        assert visitor.request("GET", "/").status == 200

        Visitor(visitor.host, address.port).request("GET", "/").refused(404, "not_found")
        as_the_api = Visitor(address.netloc, visitor.port)
        assert as_the_api.request("GET", "/v1/info", headers=node.api.headers()).status == 403

        another_nodes = Visitor(preview(box, app).host, visitor.port)
        assert another_nodes.request("GET", "/").status == 403


def test_preview_url_names_previews_as_a_proxy_in_front_does(site, home):
    with plain_node(site, home, http={"preview_url": "https://{}.previews.example.com"}) as node:
        box = node.api.create()
        visitor = preview(box, start_app(box))
        ticket = visitor.host.split(".")[0]
        assert visitor.record["url"] == f"https://{ticket}.previews.example.com/"

        visitor.port = urlsplit(node.api.url).port
        seen = visitor.request("GET", "/who").ok(418)["headers"]
        assert (seen["x-forwarded-proto"], seen["x-forwarded-host"]) == ("https", visitor.host)


@pytest.mark.parametrize(
    "url",
    ["https://example.com/{}", "https://{}.example.com/app", "ftp://{}.example.com", "https", ""],
)
def test_a_preview_url_that_cannot_work_is_refused_at_start(site, home, url):
    config = write_config(home, plain_config(http={"preview_url": url}))
    assert "preview_url" in refusal_to_serve(site, home, config)
