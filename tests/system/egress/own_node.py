"""Fixtures for a module that has one node. It imports them all, and defines `node_options`."""

import pytest
from harness.egress import allowing, egress_node
from harness.origins import Origin

__all__ = ["certificate", "create", "folder", "node", "plain", "secure"]


@pytest.fixture(scope="module")
def folder(site, scratch, request):
    """The node's home, where its config is."""
    return site.own(scratch / f"egress-{request.path.stem}")


@pytest.fixture(scope="module")
def node(site, folder, node_options):
    with egress_node(site, folder, **node_options) as running:
        yield running


@pytest.fixture
def create(node):
    """Makes a sandbox from what `allowing` takes. The node's log is shown if the test fails."""
    boxes, earlier = [], len(node.log())

    def make(*hosts, secrets=(), **spec):
        boxes.append(node.api.create(egress=allowing(*hosts, secrets=secrets), **spec))
        return boxes[-1]

    yield make
    for box in boxes:
        node.api.request("DELETE", box.path)
    print(node.log()[earlier:])


@pytest.fixture(scope="module")
def certificate(authority):
    return authority.issue("*.example.test")


@pytest.fixture
def plain():
    with Origin() as origin:
        yield origin


@pytest.fixture
def secure(certificate):
    with Origin(certificate) as origin:
        yield origin
