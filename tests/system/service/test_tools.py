"""Tenants are kept apart in the tools too, by whichever transport they come."""

import secrets
from contextlib import ExitStack

import pytest
from harness.machines import listed_ids
from harness.mcp_client import McpServer, failure, success
from harness.mcp_http import McpEndpoint
from harness.packages import Index, build_wheel, publish
from harness.snapshots import let_pass
from mcp_server.support import Box
from python_tools.support import offline_config, without_environments
from service.routes import sample
from service.support import digest_of, service_config

# What no schema says that they need.
ARGUMENTS = {"exec": {"command": "touch mark"}, "start_process": {"command": "touch mark"}}


class PlainCalls:
    """`/v1/tools`, with results in the form of MCP's."""

    def __init__(self, api):
        self.api = api

    def call(self, tool, /, **arguments):
        reply = self.api.request("POST", f"/v1/tools/{tool}", arguments)
        if reply.status != 200:
            text = {"type": "text", "text": reply.body.decode()}
            return {"isError": True, "structuredContent": reply.json(), "content": [text]}
        return {
            "isError": reply.json()["is_error"],
            "structuredContent": reply.json()["structured"],
        }


@pytest.fixture(scope="module")
def index():
    with Index() as running:
        yield running


@pytest.fixture(scope="module")
def checked_site(checked_site, scratch):
    return without_environments(checked_site, scratch / "service-python-cache")


@pytest.fixture(scope="module")
def config(index):
    config = service_config(**offline_config(index, warm=0)["plugins"])
    config["defaults"] = {"backend": "namespace", "memory_mb": 256}
    return config


@pytest.fixture
def stdio(site, home, node):
    """Starts `cloche mcp` with a client's token."""
    with ExitStack() as servers:
        yield lambda api: servers.enter_context(McpServer(site, home, env=node.env_for(api)))


@pytest.fixture(params=["stdio", "http", "plain"])
def connect(request, stdio):
    return {"stdio": stdio, "http": McpEndpoint, "plain": PlainCalls}[request.param]


def code_of(result):
    assert failure(result)
    return result["structuredContent"]["error"]["code"]


def test_no_tool_finds_anothers_sandbox(node, red, blue, connect):
    victim, client = Box(connect(red)), connect(blue)
    absent = victim.id[::-1]
    schemas = {name: one["inputSchema"] for name, one in McpEndpoint(blue).tools().items()}
    takers = {name for name, one in schemas.items() if "sandbox_id" in one["properties"]}
    assert len(takers) >= 14

    for name in takers - {"list_checkpoints"}:
        arguments = sample({}, schemas[name]) | ARGUMENTS.get(name, {})
        taken, free = (
            client.call(name, **arguments | {"sandbox_id": id}) for id in (victim.id, absent)
        )
        assert code_of(taken) == "not_found", name
        assert failure(taken).replace(victim.id, absent) == failure(free), name
    assert victim.output("ls -A") == ""
    assert [one["tenant"] for one in node.api.all("sandboxes")] == ["red"]


def test_no_tool_finds_anothers_snapshots(red, blue, connect):
    owner, client = connect(red), connect(blue)
    box = Box(owner)
    box.ask("create_checkpoint", name="work")
    box.ask("create_template", name="work")
    (checkpoint,) = red.all("checkpoints")

    assert success(client.call("list_checkpoints"))["checkpoints"] == []
    for name in ("work", "red/work", checkpoint["id"]):
        assert code_of(client.call("create_sandbox", checkpoint=name)) == "not_found"
        assert code_of(client.call("create_sandbox", template=name)) == "not_found"
        assert code_of(client.call("delete_checkpoint", checkpoint_id=name)) == "not_found"
    assert Box(owner, checkpoint=checkpoint["id"]).id != Box(owner, template="work").id


def test_a_tenant_has_the_tools_that_describe_the_node(red, connect):
    assert success(connect(red).call("node_info"))["backend"] == "namespace"


def test_what_tools_create_counts_against_the_quota(node, connect):
    client = connect(node.enrol(max_sandboxes=1))
    box = Box(client)
    assert code_of(client.call("create_sandbox")) == "quota_exceeded"
    assert code_of(box.call("fork_sandbox")) == "quota_exceeded"
    assert "max_sandboxes" in failure(client.call("execute_python", script=""))


def test_a_session_keeps_to_its_own_sandboxes_and_takes_them_along(red, stdio):
    apart, server = red.create(), stdio(red)
    Box(server)
    assert code_of(server.call("list_dir", sandbox_id=apart.id)) == "not_found"
    assert server.close() == 0
    assert listed_ids(red) == [apart.id]


def test_a_session_renews_its_leases(node, red, stdio):
    node.reload(limits={"max_ttl_seconds": 3})
    box = Box(stdio(red))
    let_pass(3.5)
    assert box.output("echo here") == "here\n"


def test_a_sessions_calls_count_against_the_rate(node, stdio):
    own = node.enrol()
    server = stdio(own)
    success(server.call("list_checkpoints"))

    node.enrol(own.name, max_requests_per_second=0.001)
    success(server.call("list_checkpoints"))
    call = server.begin_call("list_checkpoints")
    assert "max_requests_per_second" in str(server.reply(call))


@pytest.mark.parametrize("change", ["dismissal", "a new token"])
def test_a_session_can_do_nothing_once_its_token_is_withdrawn(node, red, stdio, change):
    server = stdio(red)
    box = Box(server)
    if change == "dismissal":
        node.dismiss("red")
    else:
        node.enrol("red", token_sha256=digest_of("the next"))

    reply = server.reply(server.begin_call("exec", sandbox_id=box.id, command="touch mark"))
    assert "error" in reply or reply["result"]["isError"]
    assert node.api.request("GET", f"/v1/sandboxes/{box.id}/files?path=mark").status == 404


def test_each_tenant_has_python_environments_of_its_own(node, red, blue, index):
    name = f"new{secrets.token_hex(4)}"

    def version_for(api):
        script = f"import {name}; print({name}.VERSION, end='')"
        result = PlainCalls(api).call("execute_python", script=script, dependencies=[name])
        return success(result)["stdout"]

    publish(index, build_wheel(name, "1.0"))
    assert version_for(red) == "1.0"
    publish(index, build_wheel(name, "2.0"))
    assert [version_for(api) for api in (blue, red)] == ["2.0", "1.0"]
    assert index.lookups(name) == 2


def test_a_tenants_ceiling_binds_the_builder_of_its_environment(node, index):
    publish(index, build_wheel("fenced"))
    own = node.enrol(egress_ceiling={"allow": []})
    result = PlainCalls(own).call("execute_python", script="", dependencies=["fenced"])
    assert "ceiling" in failure(result)
    assert index.lookups("fenced") == 0
