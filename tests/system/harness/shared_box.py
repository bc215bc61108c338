"""Fixtures that give a module's tests one sandbox for each target. The module imports them all."""

import functools
from contextlib import ExitStack

import pytest

from harness.processes import list_processes

__all__ = ["box", "box_for"]


@pytest.fixture(scope="module")
def box_for(node_for):
    """Takes a node. Asking for `node_for` makes the nodes outlast the sandboxes."""
    with ExitStack() as boxes:
        yield functools.cache(lambda node: boxes.enter_context(node.api.create()))


@pytest.fixture
def box(box_for, node):
    """The processes that a test starts are removed after it. Its files stay."""
    sandbox = box_for(node)
    yield sandbox
    for record in list_processes(sandbox):
        sandbox.api.request("DELETE", f"{sandbox.path}/processes/{record['id']}")
