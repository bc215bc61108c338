"""Which tools are listed and how, for the bundled plugins and a third party's."""

import jsonschema
import pytest
from harness.machines import write_config
from harness.mcp_client import McpServer, failure, success
from harness.mcp_http import McpEndpoint
from harness.node import Node
from mcp_server.canned import NO_LAMP, RICH_SCHEMA, TOOLS, canned_config
from mcp_server.support import (
    BUNDLED_TOOLS,
    INVALID_PARAMS,
    PYTHON_TOOLS,
    SANDBOX_TOOLS,
    STATE_TOOLS,
    config,
    error_code,
)

CANNED_TOOLS = TOOLS.keys() - {"reboot"}
RUN_CODE = {"exec", "start_process", "execute_python", "run_python_cell"}


def having(hint, tools):
    return {name for name, tool in tools.items() if tool["annotations"][hint]}


@pytest.fixture
def endpoint(canned_node):
    return McpEndpoint(canned_node.api)


def test_each_tool_is_described_with_schemas_that_stand_alone(server):
    tools = server.tools()
    assert tools.keys() == BUNDLED_TOOLS

    for tool in tools.values():
        assert tool["title"] and tool["description"].endswith(".")
        for schema in (tool["inputSchema"], tool["outputSchema"]):
            jsonschema.Draft202012Validator.check_schema(schema)
            assert schema["type"] == "object"
            assert "$ref" not in str(schema)

        # Model APIs refuse a function whose parameters have one of these at the top.
        assert not tool["inputSchema"].keys() & {"anyOf", "oneOf", "allOf"}


def test_the_annotations_are_honest(server):
    tools = server.tools()
    assert having("readOnlyHint", tools) == {
        *("node_info", "list_dir", "read_file", "list_processes", "read_logs"),
        *("validate_script", "check_environment", "list_checkpoints"),
    }
    assert having("openWorldHint", tools) == RUN_CODE

    destroy = {
        "delete_sandbox",
        "write_file",
        "kill_process",
        "delete_checkpoint",
        "create_template",
    }
    assert having("destructiveHint", tools) == RUN_CODE | destroy


def test_a_cursor_that_it_never_gave_is_refused(server):
    assert error_code(server.request("tools/list", {"cursor": "2"})) == INVALID_PARAMS


@pytest.mark.parametrize(
    ("choices", "expected"),
    [
        (["python"], PYTHON_TOOLS),
        (["sandbox"], SANDBOX_TOOLS),
        (["state"], STATE_TOOLS),
        (["canned"], CANNED_TOOLS),
        (["python,sandbox"], PYTHON_TOOLS | SANDBOX_TOOLS),
        (["python", "canned"], PYTHON_TOOLS | CANNED_TOOLS),
        ([], BUNDLED_TOOLS | CANNED_TOOLS),
    ],
    ids=lambda value: " ".join(value) if isinstance(value, list) else "",
)
def test_toolsets_picks_what_is_listed_and_callable(site, home, canned_node, choices, expected):
    flags = [f"--toolsets={choice}" for choice in choices]
    with McpServer(site, home, *flags, env=canned_node.client_env()) as server:
        assert server.tools().keys() == expected
        for name in {"node_info", "check_environment", "echo", "reboot"} - expected:
            assert error_code(server.reply(server.begin_call(name))) == INVALID_PARAMS


def test_an_unknown_toolset_is_refused_with_the_nearest(site, home, canned_node):
    done = site.run(["mcp", "--toolsets", "pyhton"], home, canned_node.client_env())
    assert (done.returncode, done.stdout) == (1, b"")
    assert b'"python"' in done.stderr


def test_the_config_picks_toolsets_for_http(site, home):
    with Node(site, home, config(toolbox={"toolsets": ["python"]})) as node:
        endpoint = McpEndpoint(node.api)
        assert endpoint.tools().keys() == PYTHON_TOOLS
        assert error_code(endpoint.post(endpoint.call_for("node_info")).json()) == INVALID_PARAMS


def test_a_disabled_plugins_tools_are_gone(site, home):
    with McpServer(site, home, config=config(python={"enabled": False})) as server:
        assert server.tools().keys() == BUNDLED_TOOLS - PYTHON_TOOLS


def test_a_third_partys_tool_is_listed_as_given_with_cautious_defaults(endpoint):
    tools = endpoint.tools()
    assert tools["json_schema_2020_12_tool"]["inputSchema"] == RICH_SCHEMA
    assert tools["count"]["annotations"] == {
        "readOnlyHint": False,
        "destructiveHint": True,
        "idempotentHint": False,
        "openWorldHint": True,
    }
    assert "echo" in having("readOnlyHint", tools) - having("destructiveHint", tools)


def test_a_third_partys_tool_gets_its_arguments_and_the_operators_limits(endpoint):
    arguments = {"text": 'é\n"😀\0', "large": 2**63, "nested": [None, {"half": 0.5}]}
    seen = success(endpoint.call("echo", **arguments))
    assert seen["arguments"] == arguments
    assert seen["context"]["limits"] == {
        "default_timeout_seconds": 30,
        "max_timeout_seconds": 300,
        "max_output_bytes": 102400,
    }


def test_a_third_partys_failure_is_a_result_that_fits_its_schema(endpoint):
    result = endpoint.call("miscount")
    assert NO_LAMP["message"] in failure(result)

    validator = jsonschema.Draft202012Validator(endpoint.tools()["miscount"]["outputSchema"])
    assert validator.is_valid(result["structuredContent"])
    assert not validator.is_valid({})


@pytest.mark.parametrize(
    ("tools", "cause"),
    [
        ({"exec": {}}, "sandbox-tools"),
        ({"two words": {}}, "letters"),
        ({"plain": {"input_schema": {"type": "string"}}}, "object"),
    ],
    ids=["taken name", "bad name", "bad schema"],
)
def test_a_tool_that_cannot_be_offered_stops_the_start(site, home, tools, cause):
    done = site.run(["mcp", "--config", write_config(home, canned_config(home, tools))], home)
    assert (done.returncode, done.stdout) == (1, b"")
    assert all(word in done.stderr.decode() for word in ('"canned"', *tools, cause)), done.stderr
