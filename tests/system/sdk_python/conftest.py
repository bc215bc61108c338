"""What is particular to the Python SDK. The scenarios of ../sdk cover its operations."""

import sys

import pytest
from harness.machines import plain_node
from harness.site import REPO

sys.path.insert(0, str(REPO / "sdk/python/src"))

from cloche import Sandbox

NO_TRACING = {
    "OPENAI_AGENTS_DISABLE_TRACING": "1",
    "LANGSMITH_TRACING": "false",
    "LANGSMITH_TRACING_V2": "false",
    "LANGCHAIN_TRACING_V2": "false",
}


@pytest.fixture(scope="session")
def node(site, scratch):
    with plain_node(site, scratch / "sdk-python", python={"warm": 0}) as running:
        yield running


@pytest.fixture(autouse=True)
def surroundings(node, monkeypatch, tmp_path):
    """A client with no arguments finds the node, and no sandbox outlasts the test."""
    private = {"XDG_STATE_HOME": str(tmp_path / "state")}
    for name, value in (node.client_env() | NO_TRACING | private).items():
        monkeypatch.setenv(name, value)

    yield
    for record in node.api.all("sandboxes"):
        node.api.delete("sandboxes", record["id"])


@pytest.fixture
def box():
    with Sandbox.create() as sandbox:
        yield sandbox


@pytest.fixture
def anyio_backend():
    return "asyncio"
