"""One node for the tests of limits. Its sandboxes can reach only `origin`."""

import pytest
from harness.egress import egress_node, reaching
from harness.origins import Origin
from limits.e2b_caller import Caller
from limits.support import HOST


@pytest.fixture(scope="session")
def origin():
    with Origin() as running:
        yield running


@pytest.fixture(scope="session")
def node(site, scratch, origin):
    """Its secret `token` is the file of that name in its home."""
    secret = {"provider": "secrets-file", "key": "token", "allow_plaintext": True}
    proxy = reaching(HOST, secrets={"token": secret | {"hosts": [HOST], "ports": [origin.port]}})
    plugins = {
        "e2b": {"enabled": True, "listen": "127.0.0.1:0"},
        "microvm": {"accelerator": "tcg"},
        "python": {"warm": 0},
    }
    with egress_node(site, scratch / "limits", proxy, plugins=plugins) as running:
        yield running


@pytest.fixture(scope="module")
def box(node):
    with node.api.create() as sandbox:
        yield sandbox


@pytest.fixture(scope="module")
def caller(node):
    caller = Caller(node)
    with caller.box:
        yield caller
