"""The MCP toolset `state`, and what one session can see of another's."""

from contextlib import ExitStack

import pytest
from harness.api import Api
from harness.mcp_client import McpServer, failure, success, text_of
from harness.mcp_http import McpEndpoint
from harness.snapshots import seconds_left
from harness.waiting import eventually
from mcp_server.support import Box, config
from snapshots.support import ids


@pytest.fixture
def connect(site, home, node):
    """Starts another session on the node."""
    with ExitStack() as servers:
        yield lambda *flags: servers.enter_context(
            McpServer(site, home, *flags, env=node.client_env())
        )


@pytest.fixture
def server(connect):
    return connect()


def code_of(result):
    assert failure(result)
    return result["structuredContent"]["error"]["code"]


def note_in(server, sandbox_id):
    return success(server.call("exec", sandbox_id=sandbox_id, command="cat note"))["stdout"]


def noted_box(server, text):
    box = Box(server)
    box.output(f"printf {text} >note")
    return box


def listed(server, **query):
    return success(server.call("list_checkpoints", **query))["checkpoints"]


def test_a_vm_is_forked_hibernated_and_woken(api, connect):
    server = connect("--backend", "microvm")
    box = noted_box(server, "kept")
    result = box.call("fork_sandbox", count=2)
    fork = success(result)
    assert (fork["contents"], len(set(fork["sandbox_ids"]))) == ("memory", 2)
    for child in fork["sandbox_ids"]:
        assert child in text_of(result)
        assert note_in(server, child) == "kept"

    assert box.ask("hibernate_sandbox") == {"sandbox_id": box.id, "state": "hibernated"}
    assert note_in(server, box.id) == "kept"

    box.ask("hibernate_sandbox")
    assert server.close() == 0
    eventually(lambda: not api.all("sandboxes"))


def test_checkpoints_are_made_listed_branched_from_and_deleted(api, server):
    box = noted_box(server, "early")
    first = box.ask("create_checkpoint", name="saved", ttl_seconds=500)
    box.output("printf late >note")
    second = box.ask("create_checkpoint")
    other = Box(server).ask("create_checkpoint")

    assert (first["name"], first["contents"], first["sandbox_id"]) == ("saved", "disk", box.id)
    assert second["parent_id"] == first["checkpoint_id"]
    assert 400 < seconds_left(api.get("checkpoints", "saved").ok()) <= 500
    assert listed(server) == [first, second, other]

    box.ask("delete_sandbox")
    assert listed(server, sandbox_id=box.id) == [first, second]
    assert Box(server, checkpoint="saved").output("cat note") == "early"
    assert Box(server, checkpoint=second["checkpoint_id"]).output("cat note") == "late"

    assert success(server.call("delete_checkpoint", checkpoint_id=first["checkpoint_id"]))[
        "deleted"
    ]
    assert listed(server) == [second, other]


def test_checkpoints_and_templates_outlive_a_session_and_forks_do_not(api, connect):
    first = connect()
    box = noted_box(first, "kept")
    box.ask("fork_sandbox")
    checkpoint = box.ask("create_checkpoint")["checkpoint_id"]
    assert box.ask("create_template", name="app") == {"template": "app", "contents": "disk"}

    assert first.close() == 0
    eventually(lambda: not api.all("sandboxes"))
    second = connect()
    for wish in ({"checkpoint": checkpoint}, {"template": "app"}):
        assert Box(second, **wish).output("cat note") == "kept"


def test_a_session_can_neither_see_nor_spoil_what_is_anothers(api, connect):
    owner, stranger = connect(), connect()
    theirs, own = noted_box(owner, "theirs"), noted_box(stranger, "own")
    checkpoint = theirs.ask("create_checkpoint", name="saved")["checkpoint_id"]
    theirs.ask("create_template", name="app")
    (child,) = theirs.ask("fork_sandbox")["sandbox_ids"]

    assert listed(stranger) == []
    attempts = [
        stranger.call("delete_checkpoint", checkpoint_id=checkpoint),
        stranger.call("create_sandbox", checkpoint="saved"),
        stranger.call("exec", sandbox_id=child, command="true"),
    ]
    assert {code_of(result) for result in attempts} == {"not_found"}
    assert code_of(own.call("create_template", name="app")) == "permission_denied"
    assert ids(api.all("checkpoints")) == [checkpoint]

    own.ask("create_checkpoint", name="saved")
    assert Box(stranger, checkpoint="saved").output("cat note") == "own"
    assert Box(owner, checkpoint="saved").output("cat note") == "theirs"
    assert Box(stranger, template="app").output("cat note") == "theirs"
    theirs.ask("create_template", name="app")


def test_a_branch_keeps_its_edits_to_the_files_that_were_copied_in(connect, home):
    (home / "note").write_text("original")
    server = connect("--copy", f"{home / 'note'}:/work/note")
    checkpoint = noted_box(server, "edited").ask("create_checkpoint")["checkpoint_id"]

    assert Box(server, checkpoint=checkpoint).output("cat note") == "edited"
    assert Box(server).output("cat note") == "original"


def test_scripts_in_a_row_take_turns_with_a_writable_volume(api, connect):
    api.create_volume("data")
    server = connect("--volume", "data:/data")
    script = "with open('/data/log', 'a') as log: print(log.tell()); log.write('x')"

    outputs = [success(server.call("execute_python", script=script))["stdout"] for _ in range(3)]
    assert outputs == ["0\n", "1\n", "2\n"]


def test_mistakes_are_errors_that_a_model_can_read(server):
    box = Box(server)
    assert code_of(box.call("hibernate_sandbox")) == "unsupported"
    assert "count" in failure(box.call("fork_sandbox", count=17))
    assert code_of(box.call("create_template", name="No Good")) == "invalid_argument"
    assert "absent" in failure(server.call("create_sandbox", checkpoint="absent"))


def test_over_http_the_tools_have_their_callers_rights(api, box):
    checkpoint = box.checkpoint()["id"]
    assert [one["checkpoint_id"] for one in listed(McpEndpoint(api))] == [checkpoint]

    guest = McpEndpoint(Api(api.url, box.record["token"]))
    attempts = [
        guest.call("fork_sandbox", sandbox_id=box.id),
        guest.call("create_checkpoint", sandbox_id=box.id),
        guest.call("create_template", sandbox_id=box.id, name="app"),
        guest.call("list_checkpoints"),
        guest.call("delete_checkpoint", checkpoint_id=checkpoint),
    ]
    assert {code_of(result) for result in attempts} == {"permission_denied"}


def test_a_private_node_has_the_tools_and_keeps_nothing_afterwards(site, home):
    with McpServer(site, home, "--backend", "microvm", config=config()) as server:
        box = noted_box(server, "kept")
        box.ask("create_checkpoint", name="saved")
        box.ask("hibernate_sandbox")
        assert Box(server, checkpoint="saved").output("cat note") == "kept"
        assert box.output("cat note") == "kept"
    eventually(lambda: not list((home / "data").rglob("manifest.json")))
