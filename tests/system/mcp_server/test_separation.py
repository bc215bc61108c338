"""Callers that share a node are kept from each other's sandboxes."""

import pytest
from harness.api import Api
from harness.machines import listed_ids
from harness.mcp_client import McpServer, failure, success
from harness.mcp_http import McpEndpoint
from mcp_server.support import Box

# With what each tool that takes a sandbox needs besides.
USES = {
    "exec": {"command": "touch intruded"},
    "start_process": {"command": "touch intruded"},
    "run_python_cell": {"code": "open('intruded', 'w')"},
    "write_file": {"path": "intruded", "content": ""},
    "read_file": {"path": "/etc/hosts"},
    "list_dir": {},
    "list_processes": {},
    "read_logs": {"process_id": "1"},
    "kill_process": {"process_id": "1"},
    "fork_sandbox": {},
    "hibernate_sandbox": {},
    "create_checkpoint": {},
    "create_template": {"name": "intruded"},
    "delete_sandbox": {},
}


def errors_for(client, sandbox_id):
    """The error code of every tool that takes a sandbox."""
    tools = client.tools().values()
    names = {one["name"] for one in tools if "sandbox_id" in one["inputSchema"]["properties"]}
    assert names - {"list_checkpoints"} == USES.keys()  # That one only filters by it.

    results = [client.call(name, sandbox_id=sandbox_id, **USES[name]) for name in USES]
    assert all(map(failure, results))
    return {result["structuredContent"]["error"]["code"] for result in results}


@pytest.fixture(params=["stdio", "http"])
def guest(request, site, home, node):
    """A client with only a sandbox's token, and that sandbox's id."""
    with node.api.create() as own:
        token = own.record["token"]
        if request.param == "http":
            yield McpEndpoint(Api(node.api.url, token)), own.id
            return
        with McpServer(site, home, env=node.client_env() | {"CLOCHE_TOKEN": token}) as server:
            yield server, own.id


def test_a_stdio_server_uses_only_the_sandboxes_that_it_made(site, new_home, node):
    with (
        McpServer(site, new_home(), env=node.client_env()) as first,
        McpServer(site, new_home(), env=node.client_env()) as second,
        node.api.create() as operators,
    ):
        firsts = Box(first)
        assert errors_for(second, firsts.id) == errors_for(second, operators.id) == {"not_found"}
        assert firsts.output("ls") == operators.output("ls") == ""

        cells = [success(server.call("run_python_cell", code="1")) for server in (first, second)]
        assert cells[0]["sandbox_id"] != cells[1]["sandbox_id"]


def test_a_sandboxes_token_works_in_its_own_sandbox_only(node, guest):
    client, own_id = guest
    assert success(client.call("exec", sandbox_id=own_id, command="echo hi"))["stdout"] == "hi\n"
    assert success(client.call("run_python_cell", code="1"))["sandbox_id"] == own_id

    with node.api.create() as neighbour:
        assert errors_for(client, neighbour.id) == {"permission_denied"}
        assert neighbour.output("ls") == ""


def test_a_sandboxes_token_makes_no_sandbox_and_learns_nothing_of_the_node(node, guest):
    client, own_id = guest
    for tool, arguments in {
        "create_sandbox": {},
        "execute_python": {"script": "1"},
        "check_environment": {},
        "node_info": {},
        "fork_sandbox": {"sandbox_id": own_id},
        "create_checkpoint": {"sandbox_id": own_id},
        "create_template": {"sandbox_id": own_id, "name": "mine"},
        "list_checkpoints": {},
    }.items():
        assert "permission_denied" in failure(client.call(tool, **arguments)), tool
    assert listed_ids(node.api) == [own_id]


def test_no_result_gives_away_a_token(node):
    with Box(McpEndpoint(node.api)) as box:
        assert "token" not in box.record
        assert node.api.token not in box.output("env; cat /proc/[0-9]*/environ || true")
