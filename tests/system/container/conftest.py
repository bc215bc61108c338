"""Tests here use runc unless they say otherwise, and share the conformance suite's engines."""

import tempfile
from contextlib import ExitStack
from pathlib import Path

import pytest
from container.support import RUNTIMES, container_ids
from harness.each_target import box, node  # noqa: F401
from harness.node import Node
from harness.waiting import eventually


@pytest.fixture
def target(request):
    return RUNTIMES[getattr(request, "param", "runc")]


@pytest.fixture
def engine(node_for, target):
    """It has no container before the test, and must have none after it."""
    shared = node_for(target).engine
    assert not container_ids(shared)
    yield shared
    eventually(lambda: not container_ids(shared))


@pytest.fixture
def start_node(site, scratch):
    """Takes a config. Name it after `engine`, so that it ends first."""
    with ExitStack() as nodes:

        def start(config, env=None, site=site):
            home = Path(tempfile.mkdtemp(dir=scratch))
            running = nodes.enter_context(Node(site, home, config, env))
            nodes.callback(lambda: print(running.log()))
            return running

        yield start
