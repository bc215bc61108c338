"""Limits of the command line, and of `cloche mcp`."""

import json

from harness.machines import plain_config, write_config
from harness.mcp_client import McpServer, greeting, message
from limits.support import MIB, each
from mcp_server.canned import canned_config


def with_mounts(home, count):
    (home / "shared").mkdir()
    mounts = [f"--mount=shared:/mnt/{number}" for number in range(count)]
    return ["run", "--config", write_config(home, plain_config()), *mounts, "--", "true"]


def with_output_of(home, size):
    return ["mcp", "--config", write_config(home, plain_config()), "--max-output-bytes", size]


def with_tool_name_of(home, size):
    return ["mcp", "--config", write_config(home, canned_config(home, {"x" * size: {}}))]


# The last value that works, the first that does not, and the arguments for either.
COMMANDS = {
    "mounts": (32, 33, with_mounts),
    "most output": (8 * MIB, 8 * MIB + 1, with_output_of),
    "least output": (256, 255, with_output_of),
    "tool name": (64, 65, with_tool_name_of),
    "plugin name": (48, 49, lambda _, size: ["plugin", "new", "tools", "x" * size]),
}

# These would take minutes at the limit, so each names something that is not there.
COUNTS = {
    "--count": (256, ["fork", "absent", "--count"]),
    "--rounds": (1000, ["bench", "--suite", "absent", "--rounds"]),
}


@each(COMMANDS)
def test_a_command(site, home, row):
    limit, beyond, arguments = row

    def run(value):
        own = site.own(home / str(value))
        return site.run(arguments(own, value), own)

    done, refused = run(limit), run(beyond)
    assert done.returncode == 0, done.stderr
    assert refused.returncode != 0
    assert f" {limit}" in refused.stderr.decode()


@each(COUNTS)
def test_a_count(node, row):
    limit, arguments = row
    assert b"absent" in node.cli(*arguments, limit).stderr
    assert f"1 to {limit}" in node.cli(*arguments, limit + 1).stderr.decode()


def test_a_line_on_stdio(node, home):
    request = json.dumps(message("initialize", greeting("2025-11-25"), id=1)).encode()
    with McpServer(node.site, home, revision=None, env=node.client_env()) as server:
        server.send(request.rjust(32 * MIB + 1) + b"\n")
        assert str(32 * MIB) in server.receive()["error"]["message"]
        server.send(request.rjust(32 * MIB) + b"\n")
        assert "result" in server.receive()
