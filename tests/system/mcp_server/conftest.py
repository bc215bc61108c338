"""Servers that a module's tests share."""

import tempfile
from pathlib import Path

import pytest
from harness.mcp_client import McpServer
from harness.node import Node
from mcp_server.canned import canned_config
from mcp_server.javascript import install_javascript
from mcp_server.support import Box, config


@pytest.fixture(scope="module")
def new_home(scratch):
    def make():
        folder = Path(tempfile.mkdtemp(dir=scratch))
        folder.chmod(0o755)
        return folder

    return make


@pytest.fixture(scope="module")
def node(site, new_home):
    with Node(site, new_home(), config()) as running:
        yield running


@pytest.fixture(scope="module")
def canned_node(site, new_home):
    home = new_home()
    with Node(site, home, canned_config(home)) as running:
        yield running


@pytest.fixture(scope="module")
def server(site, new_home):
    with McpServer(site, new_home(), config=config()) as running:
        yield running


@pytest.fixture
def box(server):
    with Box(server) as sandbox:
        yield sandbox


@pytest.fixture(scope="session")
def javascript(site):
    return install_javascript(site.own(site.cache))
