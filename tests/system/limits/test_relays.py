"""Limits on what the command line holds, or writes, for a node."""

import os
import select
import signal
import subprocess

import pytest
from cli.test_language_servers import install_gopls
from harness.machines import plain_config, plain_node
from harness.mcp_client import McpServer, success, text_of
from harness.thoroughness import only_if_thorough
from limits.gate import LATE_SECONDS
from limits.support import MIB, each

# The arguments for a sandbox, and a line that gets an answer.
RELAYS = {
    "lsp": (lambda box: ["lsp", box.id, "go"], b"echo\n"),
    "mcp": (lambda _: ["mcp"], b'{"jsonrpc": "2.0", "id": 1, "method": "ping"}\n'),
}


@each(RELAYS)
def test_input_that_the_node_does_not_take(site, home, row):
    """The pipe and the socket hold some too, but far less than a mebibyte."""
    arguments, line = row
    with plain_node(site, home, http={"socket": str(home / "api.sock")}) as node:
        box = node.api.create()
        install_gopls(box, "exec cat")
        env = node.client_env() | {"CLOCHE_URL": f"unix:{home}/api.sock"}
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}

        with site.popen(arguments(box), home, env, **pipes) as relay:
            try:
                relay.stdin.write(line)
                assert relay.stdout.readline()
                node.process.send_signal(signal.SIGSTOP)
                assert os.write(relay.stdin.fileno(), b" " * MIB) == MIB
                assert bytes_taken(relay.stdin, MIB) < MIB
            finally:
                node.process.send_signal(signal.SIGCONT)
                relay.kill()


def bytes_taken(pipe, offered):
    taken = 0
    while taken < offered and select.select([], [pipe], [], LATE_SECONDS)[1]:
        taken += pipe.write(b" " * select.PIPE_BUF)
    return taken


@pytest.mark.parametrize("beyond", [pytest.param(0, marks=only_if_thorough), 1])
def test_saved_bytes(site, home, beyond):
    script = f"open('out/holes', 'w').truncate({(4 << 30) + beyond})"
    with McpServer(site, home, "--output-dir", "saved", config=plain_config()) as server:
        result = server.call("execute_python", script=script)

    (file,) = success(result)["files"]
    assert ("at most 4 GiB" in text_of(result)) == ("saved_to" not in file) == bool(beyond)
    if not beyond:
        assert (home / "saved/holes").stat().st_size == 4 << 30
        (home / "saved/holes").unlink()
