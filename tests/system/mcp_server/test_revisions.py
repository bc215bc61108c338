"""Every revision of MCP, on one endpoint and on stdio."""

import pytest
from harness.mcp_client import (
    INITIALIZE_ERA,
    MODERN,
    McpServer,
    greeting,
    message,
    modern_meta,
    success,
)
from harness.mcp_http import McpEndpoint
from mcp_server.support import (
    INVALID_PARAMS,
    INVALID_REQUEST,
    METHOD_NOT_FOUND,
    UNSUPPORTED_VERSION,
    error_code,
)

MAX_BATCH = 64
VERSION_KEY = "io.modelcontextprotocol/protocolVersion"
CAPABILITIES_KEY = "io.modelcontextprotocol/clientCapabilities"


@pytest.fixture
def fresh(site, home, canned_node):
    """A stdio server that has heard nothing yet."""
    with McpServer(site, home, revision=None, env=canned_node.client_env()) as server:
        yield server


@pytest.fixture(params=["stdio", "http"])
def connect(request, canned_node):
    """Gives a client of a revision, and the result of its handshake, if it has one."""

    def over_stdio(revision):
        server = request.getfixturevalue("fresh")
        server.revision = revision
        return server, None if revision == MODERN else server.initialize(revision)

    def over_http(revision):
        endpoint = McpEndpoint(canned_node.api, revision)
        return endpoint, None if revision == MODERN else endpoint.initialize()

    return over_stdio if request.param == "stdio" else over_http


@pytest.mark.parametrize("revision", INITIALIZE_ERA)
def test_an_older_client_gets_its_own_revision(connect, revision):
    client, welcome = connect(revision)
    assert welcome["protocolVersion"] == revision
    assert welcome["capabilities"] == {"tools": {}}
    assert welcome["serverInfo"]["name"] == "cloche"

    assert client.request("ping")["result"] == {}
    assert client.request("tools/list")["result"].keys() == {"tools"}
    assert client.call("count") == {
        "content": [{"type": "text", "text": "3"}],
        "structuredContent": {"count": 3},
        "isError": False,
    }


@pytest.mark.parametrize(("revision", "kind"), [("2024-11-05", "text"), ("2025-03-26", "audio")])
def test_audio_goes_only_to_a_revision_that_has_it(connect, revision, kind):
    client, _ = connect(revision)
    assert [block["type"] for block in client.call("test_audio_content")["content"]] == [kind]


def test_a_modern_client_needs_no_handshake(connect):
    client, _ = connect(MODERN)
    called = client.call("count")
    assert (success(called), called["resultType"]) == ({"count": 3}, "complete")
    assert called["_meta"]["io.modelcontextprotocol/serverInfo"]["name"] == "cloche"

    found = client.request("server/discover")["result"]
    assert found["supportedVersions"] == [MODERN, *INITIALIZE_ERA]
    assert found["capabilities"] == {"tools": {}}

    # What is listed depends on the token.
    assert client.request("tools/list")["result"]["cacheScope"] == "private"


@pytest.mark.parametrize("revision", [MODERN, INITIALIZE_ERA[0]])
def test_what_is_not_declared_is_not_found(connect, revision):
    client, _ = connect(revision)
    removed = ["ping", "initialize"] if revision == MODERN else []
    for method in ["resources/list", "prompts/list", "logging/setLevel", *removed]:
        assert error_code(client.request(method)) == METHOD_NOT_FOUND


@pytest.mark.parametrize("asked", ["2024-10-07", "2099-01-01", MODERN, ""])
def test_initialize_offers_its_newest_for_one_that_it_lacks(fresh, asked):
    assert fresh.initialize(asked)["protocolVersion"] == INITIALIZE_ERA[0]


def test_an_unknown_revision_is_refused_with_those_that_are_known(fresh):
    reply = fresh.request("tools/list", {"_meta": modern_meta("2099-01-01")})
    assert error_code(reply) == UNSUPPORTED_VERSION
    assert reply["error"]["data"] == {
        "requested": "2099-01-01",
        "supported": [MODERN, *INITIALIZE_ERA],
    }


@pytest.mark.parametrize("missing", [VERSION_KEY, CAPABILITIES_KEY])
def test_without_a_handshake_a_request_must_describe_itself(fresh, missing):
    meta = {key: value for key, value in modern_meta().items() if key != missing}
    reply = fresh.request("tools/list", {"_meta": meta})
    assert error_code(reply) == INVALID_PARAMS
    assert missing in reply["error"]["message"]


def test_both_eras_can_share_a_process(fresh):
    assert (
        "supportedVersions" in fresh.request("server/discover", {"_meta": modern_meta()})["result"]
    )
    fresh.initialize("2025-06-18")

    assert "resultType" not in fresh.request("tools/list")["result"]
    assert "resultType" in fresh.request("tools/list", {"_meta": modern_meta()})["result"]


def test_a_client_may_send_on_without_waiting_for_the_handshake(fresh):
    fresh.begin("initialize", greeting("2025-06-18"))
    assert success(fresh.call("count")) == {"count": 3}


def test_the_revision_with_batches_gets_one_answer_for_each_request(fresh, canned_node):
    batch = [
        message("ping", id="a"),
        message("notifications/initialized"),
        message("tools/call", {"name": "count"}, id="b"),
        message("absent", id="c"),
    ]
    fresh.initialize("2025-03-26")
    fresh.send(batch)

    for replies in (fresh.receive(), McpEndpoint(canned_node.api, "2025-03-26").post(batch).ok()):
        outcomes = {reply["id"]: "result" in reply for reply in replies}
        assert outcomes == {"a": True, "b": True, "c": False}


def test_a_batch_has_a_limit(canned_node):
    endpoint = McpEndpoint(canned_node.api, "2025-03-26")
    pings = [message("ping", id=number) for number in range(MAX_BATCH + 1)]
    assert len(endpoint.post(pings[:-1]).ok()) == MAX_BATCH
    assert error_code(endpoint.post(pings).ok(400)) == INVALID_REQUEST
