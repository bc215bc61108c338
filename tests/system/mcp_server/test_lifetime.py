"""The server answers before its image exists, and its sandboxes end with it."""

import os
import shutil
import signal
import subprocess
from dataclasses import replace

import pytest
from harness.host import is_alive, jail_folders
from harness.machines import Footprint, listed_ids, plain_config
from harness.mcp_client import INITIALIZE_ERA, MODERN, McpServer, failure
from harness.node import Node
from harness.waiting import PATIENCE, eventually
from mcp_server.support import BUNDLED_TOOLS, LINGER, Box, config

ENDINGS = {"end of input": None, "SIGTERM": signal.SIGTERM, "SIGKILL": signal.SIGKILL}
each_ending = pytest.mark.parametrize("how", ENDINGS.values(), ids=ENDINGS)

# An image's recipe that goes on until it can read from the pipe `gate`.
HELD_RECIPE = """#!/bin/sh
cd '{home}' && echo $$ > pid && mv pid builder
cat gate >&2
exit 1
"""


@pytest.fixture
def held_site(site, home):
    """It has the image `held`, and an empty cache."""
    prefix = shutil.copytree(site.prefix, home / "product", copy_function=os.link)
    recipe = prefix / "lib/cloche/images/held/build"
    recipe.parent.mkdir()
    recipe.write_text(HELD_RECIPE.format(home=home))
    recipe.chmod(0o755)

    os.mkfifo(home / "gate")
    return replace(site, prefix=prefix, cache=home / "cache")


def wait_for_builder(home):
    eventually((home / "builder").exists)
    return int((home / "builder").read_text())


def end(server, how):
    if how is None:
        assert server.close() == 0
    else:
        server.process.send_signal(how)
        assert server.process.wait(PATIENCE) == -how


def keep_busy(server):
    """Leaves a sandbox with a process, an interpreter, and those that wait for scripts."""
    Box(server).ask("start_process", command=LINGER)
    assert not server.call("run_python_cell", code="1")["isError"]


@pytest.mark.parametrize("revision", [MODERN, INITIALIZE_ERA[0]])
def test_it_answers_while_the_image_is_being_built(held_site, home, revision):
    flags = ["--image", "held"]
    with McpServer(held_site, home, *flags, revision=revision, config=plain_config()) as server:
        builder = wait_for_builder(home)
        creation = server.begin_call("create_sandbox")
        assert server.tools().keys() == BUNDLED_TOOLS
        assert is_alive(builder)

        (home / "gate").write_text("the mirror is down\n")
        assert "the mirror is down" in failure(server.result(creation))


@each_ending
def test_a_build_ends_with_the_server(held_site, home, how):
    with McpServer(held_site, home, "--image", "held", config=plain_config()) as server:
        builder = wait_for_builder(home)
        end(server, how)
    eventually(lambda: not is_alive(builder))


@each_ending
def test_its_private_node_leaves_nothing(site, home, how):
    with McpServer(site, home, config=config(python={"warm": 1})) as server:
        keep_busy(server)
        footprint = Footprint(server.process.pid, home / "data")
        end(server, how)

    eventually(lambda: not footprint.remains())
    assert list(home.glob("data/private/*")) == []


@each_ending
def test_on_a_shared_node_only_its_own_sandboxes_end(site, home, node, how):
    with node.api.create() as others, McpServer(site, home, env=node.client_env()) as server:
        keep_busy(server)
        assert len(listed_ids(node.api)) == 3

        end(server, how)
        assert how or listed_ids(node.api) == [others.id]
        eventually(lambda: len(jail_folders(node.data_dir)) == 1)
        assert others.output("echo alive") == "alive\n"


def test_a_call_that_never_ends_does_not_hold_it_after_its_input_has(site, home, node):
    with McpServer(site, home, env=node.client_env()) as server:
        server.begin_call("exec", 1, sandbox_id=Box(server).id, command=LINGER, timeout_seconds=300)
        server.progress(1, "started")
        server.process.stdin.close()
        assert server.process.wait(PATIENCE / 5) == 0
    assert listed_ids(node.api) == []


def test_it_ends_when_nobody_reads_its_output(site, home, node):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with site.popen(["mcp"], home, node.client_env(), bufsize=0, **pipes) as process:
        process.stdout.close()
        process.stdin.write(b'{"jsonrpc": "2.0", "id": 1, "method": "ping"}\n')
        assert process.wait(PATIENCE) == 0


def test_when_its_node_stops_it_says_so_and_its_sandboxes_are_gone(site, home):
    with (
        Node(site, home / "node", config()) as node,
        McpServer(site, home, env=node.client_env()) as server,
    ):
        Box(server)
        assert node.stop() == 0
        assert server.process.wait(PATIENCE) == 1
        assert "node" in server.log()
        assert jail_folders(node.data_dir) == []


def test_its_sandboxes_live_on_under_a_node_that_allows_only_short_leases(site, home):
    short = config() | {"limits": {"max_ttl_seconds": 2}}
    with (
        Node(site, home / "node", short) as node,
        McpServer(site, home, env=node.client_env()) as server,
    ):
        box = Box(server)
        later = node.api.create()
        eventually(lambda: later.id not in listed_ids(node.api))
        assert box.output("echo alive") == "alive\n"
