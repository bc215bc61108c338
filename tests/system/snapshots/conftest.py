"""One node for the tests that need no settings of their own."""

import pytest
from harness.origins import Origin
from harness.snapshots import clear
from snapshots.support import state_node


@pytest.fixture(scope="session")
def shared_node(site, scratch):
    with state_node(site, scratch / "snapshots") as running:
        yield running


@pytest.fixture
def node(shared_node):
    """All that a test makes is deleted after it. What the node logs is shown if the test fails."""
    earlier = len(shared_node.log())
    yield shared_node
    print(shared_node.log()[earlier:])
    clear(shared_node)


@pytest.fixture
def api(node):
    return node.api


@pytest.fixture
def box(api):
    """On the fast backend."""
    return api.create()


@pytest.fixture
def vm(api):
    return api.create(backend="microvm")


@pytest.fixture
def origin():
    with Origin() as running:
        yield running
