"""What an app is told of a request to its preview, and what the visitor is told of its answer."""

import http.client

import pytest
from harness.previews import preview, start_app
from harness.upgrades import UPGRADE_TO_WEBSOCKET


@pytest.fixture(scope="module")
def visitor(box):
    return preview(box, start_app(box))


@pytest.mark.parametrize("method", ["GET", "POST", "PUT", "DELETE"])
def test_the_app_sees_the_method_and_target_as_they_were_sent(visitor, method):
    target = "/a%2Fb//c/../%ff?x=1&x=%20&flag"
    seen = visitor.request(method, target).ok(418)
    assert (seen["method"], seen["target"]) == (method, target)


def test_the_app_gets_the_visitors_headers_but_not_those_of_the_connection(visitor):
    own = {"cookie": "a=1", "authorization": "Bearer the-apps-own"}
    dropped = {"Connection": "x-hop", "X-Hop": "1", "X-Forwarded-Host": "other.example.com"}
    seen = visitor.request("GET", "/who", headers=own | dropped).ok(418)["headers"]

    assert own.items() <= seen.items()
    assert "x-hop" not in seen
    assert seen["host"] == seen["x-forwarded-host"] == visitor.host


def test_a_redirect_to_the_apps_own_address_stays_in_the_preview_and_keeps_its_cookies(visitor):
    reply = visitor.request("GET", "/login")
    assert (reply.status, reply.headers["Location"]) == (302, "/home?new=1")
    assert reply.headers.get_all("Set-Cookie") == ["a=1", "b=2"]


def test_a_browser_is_told_to_keep_the_address_from_other_sites(visitor):
    assert visitor.request("GET", "/").headers["Referrer-Policy"] == "same-origin"


def test_one_connection_serves_request_after_request(visitor):
    exchanges = [
        ("GET", "/static/app.js", None, b"start()"),
        ("HEAD", "/static/app.js", None, b""),
        ("POST", "/echo", b"7 bytes", b"7 bytes"),
        ("GET", "/static/app.js", None, b"start()"),
    ]
    with visitor.connect() as connection:
        for method, path, body, wanted in exchanges:
            connection.request(method, path, body, {"Host": visitor.host})
            response = connection.getresponse()
            assert (response.read(), response.will_close) == (wanted, False)
            assert response.headers["Content-Length"] == "7"


def test_an_app_may_refuse_a_websocket(visitor):
    assert visitor.request("GET", "/who", headers=UPGRADE_TO_WEBSOCKET).ok(418)["target"] == "/who"


def test_a_port_where_nothing_listens_is_a_bad_gateway_that_says_so(box):
    reply = preview(box, 4321).request("GET", "/")
    assert (reply.status, b"port 4321" in reply.body) == (502, True)


def test_an_app_that_gives_no_answer_is_a_bad_gateway(visitor):
    reply = visitor.request("GET", "/crash")
    assert (reply.status, b"without an answer" in reply.body) == (502, True)


def test_half_an_answer_is_not_passed_off_as_a_whole_one(visitor):
    with pytest.raises((http.client.IncompleteRead, ConnectionResetError)):
        visitor.request("GET", "/half")
