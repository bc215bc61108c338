"""The command line, with a shared node and without one."""

import pytest
from cli.screen import Screen
from cli.support import Cli
from harness.machines import plain_config, plain_node, write_config


@pytest.fixture(scope="module")
def node(site, scratch, request):
    with plain_node(site, scratch / f"cli-{request.path.stem}") as node:
        yield node


@pytest.fixture
def client(site, home, node):
    return Cli(site, home, node.client_env())


@pytest.fixture
def alone(site, home):
    """Only for commands that start a node of their own: others would dial the default address."""
    return Cli(site, home, {"CLOCHE_CONFIG": write_config(home, plain_config())})


@pytest.fixture
def box(node, request):
    """On the fast backend, unless the test has `on_each_backend`."""
    with node.api.create(backend=getattr(request, "param", "namespace")) as sandbox:
        yield sandbox


@pytest.fixture
def screen(client):
    with Screen(client) as screen:
        yield screen
