"""What the tests of the MCP server share."""

import struct
import zlib

from harness.machines import plain_config
from harness.mcp_client import success

PYTHON_TOOLS = {"execute_python", "validate_script", "check_environment", "run_python_cell"}
SANDBOX_TOOLS = {
    *("create_sandbox", "delete_sandbox", "node_info", "exec"),
    *("start_process", "list_processes", "read_logs", "kill_process"),
    *("read_file", "write_file", "list_dir"),
}
STATE_TOOLS = {
    *("fork_sandbox", "hibernate_sandbox", "create_template"),
    *("create_checkpoint", "list_checkpoints", "delete_checkpoint"),
}
BUNDLED_TOOLS = PYTHON_TOOLS | SANDBOX_TOOLS | STATE_TOOLS

PARSE_ERROR = -32700
INVALID_REQUEST = -32600
METHOD_NOT_FOUND = -32601
INVALID_PARAMS = -32602
HEADER_MISMATCH = -32020
UNSUPPORTED_VERSION = -32022

# It says when it runs, and leaves a child that has left its process group.
LINGER = "setsid sleep 1000 & echo started; sleep 1000"


def png_chunk(kind, data):
    return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))


# One grey pixel.
PICTURE = (
    b"\x89PNG\r\n\x1a\n"
    + png_chunk(b"IHDR", struct.pack(">IIBBBBB", 1, 1, 8, 0, 0, 0, 0))
    + png_chunk(b"IDAT", zlib.compress(b"\x00\x80"))
    + png_chunk(b"IEND", b"")
)


def config(**plugins):
    """No interpreter starts ahead of its script, so the only sandboxes are the test's."""
    return plain_config(**{"python": {"warm": 0}, **plugins})


def error_code(reply):
    assert "result" not in reply, reply
    return reply["error"]["code"]


class Box:
    """A sandbox made by `create_sandbox`, through a client of either transport."""

    def __init__(self, client, **wishes):
        self.client = client
        self.record = success(client.call("create_sandbox", **wishes))
        self.id = self.record["sandbox_id"]

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.call("delete_sandbox")

    def call(self, tool, /, **arguments):
        return self.client.call(tool, sandbox_id=self.id, **arguments)

    def ask(self, tool, /, **arguments):
        return success(self.call(tool, **arguments))

    def output(self, command, **options):
        """The stdout of a command that must succeed."""
        result = self.ask("exec", command=command, **options)
        assert result["exit_code"] == 0, result
        return result["stdout"]

    def count(self, program):
        return int(self.ask("exec", command=f"pgrep --count --exact {program}")["stdout"])
