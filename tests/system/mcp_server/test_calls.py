"""Calls run side by side, report progress and can be cancelled."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from harness.machines import listed_ids
from harness.mcp_client import INITIALIZE_ERA, MODERN, McpServer, message, modern_meta, success
from harness.mcp_http import McpEndpoint, messages_in
from harness.waiting import eventually
from mcp_server.support import INVALID_REQUEST, LINGER, Box, error_code

CROWD = 24

# None of them can end until all have begun.
MEET = f"touch here.$$; until (($(ls here.* | wc -l) == {CROWD})); do sleep 0.1; done; echo $N"


@pytest.fixture
def remote_box(node):
    with Box(McpEndpoint(node.api)) as sandbox:
        yield sandbox


def lingering(endpoint, box, token=None):
    return endpoint.call_for("exec", token, sandbox_id=box.id, command=LINGER, timeout_seconds=300)


def begin_lingering(server, box, token):
    arguments = {"sandbox_id": box.id, "command": LINGER, "timeout_seconds": 300}
    request_id = server.begin_call("exec", token, **arguments)
    server.progress(token, "started")
    return request_id


def test_calls_on_stdio_run_at_once_and_each_gets_its_own_answer(server, box):
    ids = [
        server.begin_call("exec", sandbox_id=box.id, command=MEET, env={"N": str(number)})
        for number in range(CROWD)
    ]
    assert [int(success(server.result(one))["stdout"]) for one in ids] == list(range(CROWD))


def test_calls_over_http_run_at_once(remote_box):
    with ThreadPoolExecutor(CROWD) as threads:
        outputs = threads.map(lambda n: remote_box.output(MEET, env={"N": str(n)}), range(CROWD))
        assert list(map(int, outputs)) == list(range(CROWD))


def test_large_answers_at_once_do_not_mix(server, box):
    letters = "abcdefgh"
    ids = [
        server.begin_call("exec", one, sandbox_id=box.id, command=f"yes {one} | head -c 100000")
        for one in letters
    ]
    for letter, request_id in zip(letters, ids, strict=True):
        assert success(server.result(request_id))["stdout"] == f"{letter}\n" * 50_000


@pytest.mark.parametrize("token", ["text", 0])
def test_output_is_reported_while_the_command_runs(server, box, token):
    command = "mkfifo gate; echo waiting; cat gate"
    request_id = server.begin_call("exec", token, sandbox_id=box.id, command=command)
    first = server.progress(token, "waiting")

    box.output("echo opened > gate")
    assert success(server.result(request_id))["stdout"] == "waiting\nopened\n"
    assert server.progress(token, "opened")["progress"] > first["progress"]


def test_no_progress_is_sent_unasked(server, box):
    before = len(server.notifications)
    box.output("echo hello")
    assert server.notifications[before:] == []


def test_a_silent_call_still_shows_that_it_lives(server, box):
    request_id = server.begin_call("exec", "silent", sandbox_id=box.id, command="sleep 1000")
    assert server.progress("silent")["progress"] > 0
    server.cancel(request_id)


def test_a_plugins_progress_is_passed_on_and_always_rises(canned_node):
    endpoint = McpEndpoint(canned_node.api)

    def reports_of(tool):
        *reports, response = endpoint.exchange(endpoint.call_for(tool, "token"))
        assert "result" in response
        return [report["params"] for report in reports]

    counted = [(one["progress"], one["total"]) for one in reports_of("test_tool_with_progress")]
    assert counted == [(0, 100), (50, 100), (100, 100)]

    values = [one["progress"] for one in reports_of("stumble")]
    assert len(values) == 4
    assert values == sorted(set(values))


def test_cancelling_on_stdio_kills_that_work_only_and_brings_no_answer(server, box):
    doomed, spared = (begin_lingering(server, box, token) for token in ("doomed", "spared"))
    eventually(lambda: box.count("sleep") == 4)

    server.cancel(str(spared))  # Another id, being a string.
    server.cancel(doomed)
    eventually(lambda: box.count("sleep") == 2)

    box.ask("exec", command="pkill sleep")
    assert success(server.result(spared))["exit_code"] == 143
    assert doomed not in [json.loads(line).get("id") for line in server.lines]


def test_an_id_cannot_be_used_twice_at_once(server, box):
    request_id = begin_lingering(server, box, "twice")
    server.send(message("tools/list", {"_meta": modern_meta()}, id=request_id))
    assert error_code(server.reply(request_id)) == INVALID_REQUEST

    server.cancel(request_id)
    eventually(lambda: box.count("sleep") == 0)


def test_cancelling_a_script_deletes_its_sandbox(site, home, node):
    script = "import time\nprint('started', flush=True)\ntime.sleep(1000)"
    with McpServer(site, home, env=node.client_env()) as server:
        request_id = server.begin_call("execute_python", 1, script=script, timeout_seconds=300)
        server.progress(1, "started")
        assert len(listed_ids(node.api)) == 1

        server.cancel(request_id)
        eventually(lambda: not listed_ids(node.api))


@pytest.mark.parametrize("token", [None, "token"], ids=["before the reply", "in the stream"])
def test_hanging_up_over_http_kills_the_work(remote_box, token):
    with remote_box.client.posted(lingering(remote_box.client, remote_box, token)) as connection:
        if token:
            assert "started" in next(messages_in(connection.getresponse()))["params"]["message"]
        eventually(lambda: remote_box.count("sleep") == 2)
    eventually(lambda: remote_box.count("sleep") == 0)


def test_an_older_client_cancels_by_message_in_its_own_session_only(node, remote_box):
    owner, other = (McpEndpoint(node.api, INITIALIZE_ERA[0]) for _ in range(2))
    owner.initialize()
    other.initialize()

    body = lingering(owner, remote_box, "token")
    cancellation = message("notifications/cancelled", {"requestId": body["id"]})
    with owner.posted(body) as connection:
        messages = messages_in(connection.getresponse())
        eventually(lambda: remote_box.count("sleep") == 2)

        for stranger in (other, McpEndpoint(node.api, MODERN)):
            stranger.post(cancellation).ok(202)
        assert remote_box.count("sleep") == 2

        owner.post(cancellation).ok(202)
        assert {one.get("method") for one in messages} == {"notifications/progress"}
        eventually(lambda: remote_box.count("sleep") == 0)
