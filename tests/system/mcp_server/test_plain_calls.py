"""Tools without MCP: /v1/tools and `cloche call`."""

import json
from contextlib import closing

import pytest
from harness.api import Api
from harness.probes import count_processes
from harness.waiting import eventually
from mcp_server.canned import IMAGE, NO_LAMP, TOOLS
from mcp_server.support import BUNDLED_TOOLS, LINGER

ALL_TOOLS = BUNDLED_TOOLS | TOOLS.keys()


@pytest.fixture
def api(canned_node):
    return canned_node.api


@pytest.fixture
def box(api):
    with api.create() as sandbox:
        yield sandbox


def listed(api):
    return {tool["name"]: tool for tool in api.request("GET", "/v1/tools").ok()["tools"]}


def call(api, tool, body=None):
    return api.request("POST", f"/v1/tools/{tool}", body)


def test_the_operator_sees_every_tool_with_its_toolset(api):
    tools = listed(api)
    assert tools.keys() == ALL_TOOLS
    assert [tools[name]["toolset"] for name in ("exec", "echo")] == ["sandbox", "canned"]
    assert call(api, "reboot").ok()["content"] == [{"type": "text", "text": "rebooted"}]


def test_a_sandboxes_token_does_not_get_the_operators_tools(api, box):
    guest = Api(api.url, box.record["token"])
    assert listed(guest).keys() == ALL_TOOLS - {"reboot"}
    call(guest, "reboot").refused(404, "not_found")
    call(guest, "create_sandbox").refused(403, "permission_denied")


def test_no_token_gets_nothing(api):
    stranger = Api(api.url, None)
    stranger.request("GET", "/v1/tools").refused(401, "unauthenticated")
    call(stranger, "count").refused(401, "unauthenticated")


def test_a_call_gives_text_and_structure(api):
    result = call(api, "execute_python", {"script": "print(6 * 7)"}).ok()
    assert (result["structured"]["stdout"], result["is_error"]) == ("42\n", False)
    assert result["content"][0]["text"].startswith("--- stdout ---\n42\n")


def test_a_call_that_fails_has_an_error_status(api):
    assert '"exec"' in call(api, "exce").refused(404, "not_found")
    assert call(api, "miscount").refused(409, "conflict") == NO_LAMP["message"]
    assert "sandbox_id" in call(api, "list_dir", {}).refused(400, "invalid_argument")
    for body in (b"[]", b"{", b'"text"'):
        call(api, "echo", body).refused(400, "invalid_argument")


def test_work_that_goes_badly_is_a_result(api, box):
    order = {"sandbox_id": box.id, "command": "sleep 1000", "timeout_seconds": 0.05}
    result = call(api, "exec", order).ok()
    assert (result["is_error"], result["structured"]["outcome"]) == (True, "timed_out")


def test_hanging_up_kills_the_work(api, box):
    order = {"sandbox_id": box.id, "command": LINGER, "timeout_seconds": 300}
    with closing(api.connect()) as connection:
        connection.request("POST", "/v1/tools/exec", json.dumps(order), api.headers())
        eventually(lambda: count_processes(box, "sleep") == 2)
    eventually(lambda: count_processes(box, "sleep") == 0)


def test_cloche_call_lists_the_tools(canned_node):
    heading, *rows = canned_node.cli("call").stdout.decode().splitlines()
    assert heading.split() == ["TOOL", "TOOLSET", "TITLE"]
    assert {row.split()[0] for row in rows} == ALL_TOOLS
    assert json.loads(canned_node.cli("call", "--json").stdout) == [
        *listed(canned_node.api).values()
    ]


def test_cloche_call_takes_arguments_from_its_line_or_stdin(canned_node):
    for words, stdin in ((['{"a": 1}'], b""), (["-"], b'{"a": 1}\n')):
        done = canned_node.cli("call", "echo", *words, "--json", stdin=stdin)
        assert json.loads(done.stdout)["structured"]["arguments"] == {"a": 1}


def test_cloche_call_prints_text_and_mentions_the_rest(canned_node):
    done = canned_node.cli("call", "test_multiple_content_types")
    assert (done.returncode, done.stdout) == (0, b"three kinds\n")
    assert IMAGE["mime_type"] in done.stderr.decode() and b"--json" in done.stderr


def test_cloche_call_exits_with_1_if_the_work_went_badly(canned_node, box):
    order = {"sandbox_id": box.id, "command": "sleep 1000", "timeout_seconds": 0.05}
    done = canned_node.cli("call", "exec", json.dumps(order))
    assert done.returncode == 1
    assert b"--- timed_out: true ---" in done.stdout


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["exce"], '"exec"'),
        (["miscount"], "lamp"),
        (["echo", "{a: 1}"], "JSON"),
        (["a/b c"], "a/b c"),
    ],
    ids=str,
)
def test_cloche_call_says_why_a_call_failed(canned_node, words, cause):
    done = canned_node.cli("call", *words)
    assert (done.returncode != 0, done.stdout) == (True, b"")
    assert cause in done.stderr.decode()
