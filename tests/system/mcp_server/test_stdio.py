"""Lines on stdin and stdout, sound and otherwise."""

import json
from subprocess import PIPE

import pytest
from harness.mcp_client import McpServer, greeting, message, modern_meta, success
from harness.probes import MIB, MemoryWatch
from harness.waiting import PATIENCE
from mcp_server.canned import canned_config
from mcp_server.support import (
    INVALID_PARAMS,
    INVALID_REQUEST,
    PARSE_ERROR,
    Box,
    config,
    error_code,
)

MAX_LINE_BYTES = 32 * MIB


def line_of(content):
    return json.dumps(content).encode() + b"\n"


def discovery(request_id="probe"):
    return message("server/discover", {"_meta": modern_meta()}, id=request_id)


def replies_to(server, data):
    """All that `data` brings, up to the answer to a later request, which shows that it lives."""
    server.send(data + line_of(discovery("last")))
    replies = []
    while (reply := server.receive()).get("id") != "last":
        replies.append(reply)
    return replies


def test_stdout_has_only_json_rpc_despite_debug_logs_and_a_plugin_that_prints(site, home):
    noisy = canned_config(home) | {"log_level": "debug"}
    with McpServer(site, home, config=noisy) as server:
        server.call("echo")
        with Box(server) as box:
            assert box.output("echo out; echo '!err' >&2") == "out\n"
        server.result(server.begin_call("execute_python", "token", script="print('a\\nb')"))

    assert all(line.endswith(b"}\n") for line in server.lines)
    assert {json.loads(line)["jsonrpc"] for line in server.lines} == {"2.0"}
    assert "the canned plugin got call" in server.log()
    assert "a line for debugging" in server.log()


NOT_JSON = {
    "words": b"hello",
    "cut short": b'{"jsonrpc": "2.0", "id": 1, "method"',
    "trailing comma": b'{"jsonrpc": "2.0", "id": 1, "method": "ping",}',
    "two on a line": b'{"jsonrpc": "2.0", "id": 1, "method": "ping"} {}',
    "not UTF-8": b'{"jsonrpc": "2.0", "id": 1, "method": "\xff"}',
    "NUL": b"\x00",
    "deep": b"[" * 100_000,
    "the relay's end of input": b"!",
    "the relay's report": b'!{"id": 1}',
}


@pytest.mark.parametrize("line", NOT_JSON.values(), ids=NOT_JSON)
def test_a_line_that_is_not_json_gets_a_parse_error(server, line):
    (reply,) = replies_to(server, line + b"\n")
    assert (error_code(reply), reply.get("id")) == (PARSE_ERROR, None)


@pytest.mark.parametrize(
    "content",
    [
        5,
        None,
        [],
        [discovery()],
        {},
        {"id": 7, "method": "ping"},
        {"jsonrpc": "1.0", "id": 7, "method": "ping"},
        {"jsonrpc": "2.0", "id": 7},
        {"jsonrpc": "2.0", "id": 7, "method": 5},
        *(discovery(request_id) for request_id in (None, 1.5, True, {})),
    ],
    ids=lambda content: json.dumps(content)[:44],
)
def test_json_that_is_no_request_is_refused_with_its_id_if_it_has_one(server, content):
    (reply,) = replies_to(server, line_of(content))
    assert error_code(reply) == INVALID_REQUEST
    assert reply.get("id") == (7 if '"id": 7' in json.dumps(content) else None)


@pytest.mark.parametrize("params", [{}, {"name": 5}, {"name": "exce"}], ids=json.dumps)
def test_a_call_must_name_a_tool(server, params):
    reply = server.request("tools/call", params)
    assert error_code(reply) == INVALID_PARAMS
    assert ("exec" if params.get("name") == "exce" else "name") in reply["error"]["message"]


@pytest.mark.parametrize("given", [{}, {"arguments": None}], ids=json.dumps)
def test_a_tool_without_arguments_needs_none(server, given):
    result = server.result(server.begin("tools/call", {"name": "node_info", **given}))
    assert success(result)["backend"] == "namespace"


@pytest.mark.parametrize(
    "content",
    [
        message("notifications/absent"),
        message("notifications/cancelled"),
        message("notifications/cancelled", {"requestId": "never sent"}),
        message("notifications/cancelled", "nonsense"),
        message("tools/call", {"name": "node_info"}),
        {"jsonrpc": "2.0", "id": 1, "result": {}},
        {"jsonrpc": "2.0", "id": 1, "error": {"code": 1, "message": "no"}},
    ],
    ids=lambda content: json.dumps(content)[18:80],
)
def test_a_notification_or_a_response_is_never_answered(server, content):
    assert replies_to(server, line_of(content)) == []


@pytest.mark.parametrize("request_id", [0, -1, 2**53 + 1, "", "0", 'é\n"'], ids=repr)
def test_an_id_comes_back_as_it_was_sent(server, request_id):
    (reply,) = replies_to(server, line_of(discovery(request_id)))
    assert "result" in reply
    assert (reply["id"], type(reply["id"])) == (request_id, type(request_id))


@pytest.mark.parametrize(
    ("before", "after"),
    [(b"", b"\r\n"), (b"\xef\xbb\xbf", b"\n"), (b"\n\r\n \t\n", b"\n\n")],
    ids=["CRLF", "BOM", "blank lines"],
)
def test_what_editors_and_shells_add_to_a_line_does_no_harm(server, before, after):
    (reply,) = replies_to(server, before + json.dumps(discovery()).encode() + after)
    assert "supportedVersions" in reply.get("result", {}), reply


@pytest.mark.parametrize("half", ["\ud83d", "\ude00"], ids=ascii)
def test_half_a_surrogate_pair_is_answered_under_its_id(server, half):
    """Clients send one when a model's text was cut inside an emoji."""
    params = {"name": "node_info", "arguments": {"text": half}, "_meta": modern_meta()}
    server.send(message("tools/call", params, id="cut"))
    assert server.receive().get("id") == "cut"


def test_a_line_may_come_a_byte_at_a_time(server):
    for byte in line_of(discovery("slow")):
        server.send(bytes([byte]))
    assert "result" in server.reply("slow")


def test_a_line_near_the_limit_is_served_and_one_over_it_is_refused(server):
    request = line_of(discovery())
    (reply,) = replies_to(server, request.rjust(MAX_LINE_BYTES - 1))
    assert "result" in reply

    (reply,) = replies_to(server, request.rjust(MAX_LINE_BYTES + MIB))
    assert error_code(reply) == INVALID_REQUEST
    assert str(MAX_LINE_BYTES) in reply["error"]["message"]


def test_a_client_that_does_not_read_cannot_fill_the_nodes_memory(site, home, node):
    count = 3000
    requests = [message("tools/list", {"_meta": modern_meta()}, id=n) for n in range(count)]
    (home / "requests").write_bytes(b"".join(map(line_of, requests)))

    memory = MemoryWatch(node)
    with (
        (home / "requests").open() as stdin,
        site.popen(["mcp"], home, node.client_env(), stdin=stdin, stdout=PIPE) as process,
    ):
        process.stdout.peek()
        for _ in range(200):  # Each gives the node a turn to read more.
            node.api.request("GET", "/healthz").ok()
        assert sum(b'"result"' in line for line in process.stdout) == count
    assert memory.growth() < 32 * MIB


def test_a_pipeline_gets_its_answers_though_its_last_line_has_no_break(site, home, node):
    lines = line_of(message("initialize", greeting("2025-06-18"), id=1))
    lines += line_of(message("tools/call", {"name": "create_sandbox"}, id=2)).rstrip()
    done = site.run(["mcp"], home, node.client_env(), lines)

    assert (done.returncode, done.stderr) == (0, b"")
    _, created = map(json.loads, done.stdout.splitlines())
    assert success(created["result"])["backend"] == "namespace"


def test_with_no_input_it_says_nothing_and_ends(site, home):
    with McpServer(site, home, config=config()) as server:
        server.process.stdin.close()
        assert server.process.wait(PATIENCE) == 0
    assert (server.lines, server.log()) == ([], "")


def test_a_config_with_a_bom_crlf_and_comments_is_read(site, home):
    text = '\ufeff{\r\n// Smaller.\r\n"defaults": {"backend": "namespace", "memory_mb": 96}\r\n}'
    (home / "config.json").write_text(text)
    with McpServer(site, home, "--config", "config.json", "--toolsets", "sandbox") as server:
        assert success(server.call("node_info"))["memory_mb"] == 96


def test_a_config_with_a_trailing_comma_is_refused_with_its_line(site, home):
    (home / "config.json").write_text('{\n"defaults": {"cpus": 1,}\n}')
    done = site.run(["mcp", "--config", "config.json"], home)
    assert (done.returncode, done.stdout) == (1, b"")
    assert b"line 2" in done.stderr or b"config.json:2" in done.stderr
    assert b"comma" in done.stderr
