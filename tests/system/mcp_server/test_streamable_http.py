"""The token, the origin, the headers and the statuses of /mcp."""

import base64
import json

import pytest
from harness.api import Api
from harness.mcp_client import INITIALIZE_ERA, MODERN, message, modern_meta
from harness.mcp_http import McpEndpoint
from harness.node import Node
from harness.probes import MIB
from mcp_server.support import (
    HEADER_MISMATCH,
    INVALID_PARAMS,
    INVALID_REQUEST,
    METHOD_NOT_FOUND,
    PARSE_ERROR,
    UNSUPPORTED_VERSION,
    config,
    error_code,
)

UPGRADE = {"Connection": "Upgrade", "Upgrade": "tcp"}


@pytest.fixture
def endpoint(canned_node):
    return McpEndpoint(canned_node.api)


def list_from(api, origin):
    endpoint = McpEndpoint(api)
    return endpoint.post(endpoint.request_for("tools/list"), {"Origin": origin})


def wrapped(text):
    return f"=?base64?{base64.b64encode(text.encode()).decode()}?="


@pytest.mark.parametrize("token", [None, "", "wrong"])
def test_nothing_is_served_without_the_token(canned_node, token):
    stranger = Api(canned_node.api.url, token)
    for reply in (
        list_from(stranger, None),
        stranger.request("GET", "/mcp", headers=UPGRADE),
        stranger.request("DELETE", "/mcp"),
    ):
        reply.refused(401, "unauthenticated")
        assert reply.headers["WWW-Authenticate"] == "Bearer"


@pytest.mark.parametrize(
    "origin",
    [None, "http://localhost", "https://LOCALHOST:8443", "http://127.0.0.1:3", "http://[::1]:3"],
)
def test_a_page_on_loopback_or_no_page_is_served(canned_node, origin):
    assert list_from(canned_node.api, origin).ok()["result"]["tools"]


@pytest.mark.parametrize(
    "origin",
    [
        "https://app.example",
        "http://localhost.example",
        "http://127.0.0.1.example:80",
        "http://localhost:80@app.example",
        "http://80-sandbox.localhost:7070",  # A preview, whose page a sandbox wrote.
        "null",
        "",
    ],
)
def test_any_other_page_is_refused_with_the_setting(canned_node, origin):
    api = canned_node.api
    assert "allowed_origins" in list_from(api, origin).ok(403)["error"]["message"]
    assert api.request("GET", "/mcp", headers=UPGRADE | {"Origin": origin}).status == 403


def test_the_operator_can_allow_an_origin(site, home):
    with Node(site, home, config(mcp={"allowed_origins": ["https://App.example"]})) as node:
        assert list_from(node.api, "https://app.example").status == 200
        assert list_from(node.api, "http://app.example").status == 403
        assert list_from(node.api, "https://app.example:8443").status == 403


@pytest.mark.parametrize("method", ["GET", "DELETE"])
def test_there_is_no_standing_stream_and_no_session_to_end(canned_node, method):
    reply = canned_node.api.request(method, "/mcp", headers={"Accept": "text/event-stream"})
    assert (reply.status, reply.headers["Allow"]) == (405, "POST")


def test_a_notification_is_accepted_with_no_body(endpoint):
    reply = endpoint.post(message("notifications/initialized"))
    assert (reply.status, reply.body) == (202, b"")


def test_only_the_initialize_era_gets_a_session_id(endpoint):
    assert "Mcp-Session-Id" not in endpoint.post(endpoint.request_for("server/discover")).headers

    older = [McpEndpoint(endpoint.api, INITIALIZE_ERA[0]) for _ in range(2)]
    for client in older:
        client.initialize()
    assert len({client.session for client in older} - {None}) == 2


@pytest.mark.parametrize(
    ("body", "code"),
    [(b"", PARSE_ERROR), (b"{", PARSE_ERROR), (b"5", INVALID_REQUEST), (b"[]", INVALID_REQUEST)],
)
def test_a_body_that_is_no_request_is_refused(endpoint, body, code):
    assert error_code(endpoint.post(body).ok(400)) == code


def test_a_body_that_is_not_text_or_too_large_is_refused(endpoint):
    assert "UTF-8" in endpoint.post(b'"\xff"').ok(400)["error"]["message"]

    with endpoint.posted({}, {"Content-Length": 64 * MIB}) as connection:
        assert connection.getresponse().status == 413


@pytest.mark.parametrize(
    ("revision", "no_method", "no_tool"), [(MODERN, 404, 400), (INITIALIZE_ERA[0], 200, 200)]
)
def test_an_error_has_the_status_of_its_era(canned_node, revision, no_method, no_tool):
    client = McpEndpoint(canned_node.api, revision)
    assert error_code(client.post(client.request_for("absent")).ok(no_method)) == METHOD_NOT_FOUND
    assert error_code(client.post(client.call_for("absent")).ok(no_tool)) == INVALID_PARAMS
    assert client.post(client.call_for("miscount")).ok()["result"]["isError"]


@pytest.mark.parametrize("params", [{}, {"_meta": modern_meta("2099-01-01")}], ids=["old", "new"])
def test_an_unknown_revision_is_refused(endpoint, params):
    reply = endpoint.post(
        message("tools/list", params, id=1), {"MCP-Protocol-Version": "2099-01-01"}
    )
    assert error_code(reply.ok(400)) == UNSUPPORTED_VERSION


@pytest.mark.parametrize("name", ["MCP-Protocol-Version", "Mcp-Method", "Mcp-Name"])
@pytest.mark.parametrize("value", [None, INITIALIZE_ERA[0]], ids=["missing", "different"])
def test_the_headers_must_agree_with_the_body(endpoint, name, value):
    reply = endpoint.post(endpoint.call_for("count"), {name: value}).ok(400)
    assert (error_code(reply), reply["id"]) == (HEADER_MISMATCH, 1)
    assert name.lower() in reply["error"]["message"]


@pytest.mark.parametrize(
    ("arguments", "headers", "status"),
    [
        ({}, {}, 200),
        ({"region": None}, {}, 200),
        ({"region": "north"}, {"Region": "north"}, 200),
        ({"region": " Åland"}, {"Region": wrapped(" Åland")}, 200),
        ({"shard": -7, "options": {"dry": False}}, {"Shard": "-7", "Dry": "false"}, 200),
        ({"shard": 42.0}, {"Shard": "42"}, 200),
        ({"region": "north"}, {}, 400),
        ({"region": "north"}, {"Region": "North"}, 400),
        ({}, {"Region": "north"}, 400),
        ({"options": {"dry": True}}, {"Dry": "false"}, 400),
        ({"region": "Å"}, {"Region": "Å".encode()}, 400),
        ({"region": "Å"}, {"Region": "Å".encode("latin-1")}, 400),
    ],
    ids=str,
)
def test_a_tool_can_ask_for_arguments_in_headers(endpoint, arguments, headers, status):
    fields = {f"Mcp-Param-{name}": value for name, value in headers.items()}
    reply = endpoint.post(endpoint.call_for("routed", **arguments), fields).ok(status)
    if status == 200:
        assert reply["result"]["structuredContent"]["arguments"] == arguments
    else:
        assert error_code(reply) == HEADER_MISMATCH


def test_progress_comes_as_events_only_to_a_client_that_takes_them(endpoint):
    body = endpoint.call_for("test_tool_with_progress", "token")
    assert endpoint.post(body).headers["Content-Type"] == "text/event-stream"
    assert "result" in endpoint.post(body, {"Accept": "application/json"}).ok()


def test_a_connection_serves_on_after_each_kind_of_reply(endpoint):
    bodies = [
        endpoint.call_for("test_tool_with_progress", "token"),
        message("notifications/initialized"),
        endpoint.request_for("absent"),
        endpoint.call_for("count"),
    ]
    with endpoint.posted(endpoint.request_for("tools/list")) as connection:
        socket, statuses = connection.sock, []
        connection.getresponse().read()
        for body in bodies:
            headers = endpoint.api.headers() | endpoint.headers_for(body)
            connection.request("POST", "/mcp", json.dumps(body), headers)
            response = connection.getresponse()
            response.read()
            statuses.append(response.status)
        assert (statuses, connection.sock) == ([200, 202, 404, 200], socket)


def test_a_reply_says_when_the_connection_will_close(endpoint):
    reply = endpoint.post(endpoint.request_for("tools/list"), {"Connection": "close"})
    assert reply.headers["Connection"] == "close"


def test_only_half_a_surrogate_pair_is_replaced(endpoint):
    seen = endpoint.call("echo", text="\ud83d😀\\ud83d\\\ude00")["structuredContent"]
    assert seen["arguments"] == {"text": "\ufffd😀\\ud83d\\\ufffd"}
