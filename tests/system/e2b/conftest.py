"""The newest Python SDK, in this process, and the nodes that it is aimed at."""

import importlib
import sys

import pytest
from harness.origins import Authority

from .nodes import DOMAIN, E2bNode, Tunnel
from .packages import python_packages


@pytest.fixture(scope="session")
def node(site, scratch):
    with E2bNode(site, scratch / "e2b") as running:
        yield running


@pytest.fixture(scope="session")
def vm(node):
    """The name of a template on `microvm`."""
    node.prepare(backend="microvm")
    return "vm"


@pytest.fixture(scope="session")
def authority(scratch):
    return Authority(scratch)


@pytest.fixture(scope="session")
def tls_node(site, scratch, authority):
    certificate = authority.issue(f"*.{DOMAIN}", "127.0.0.1")
    tls = {"cert_file": str(certificate.pem), "key_file": str(certificate.key)}
    with E2bNode(site, scratch / "e2b-tls", tls=tls) as running:
        yield running


@pytest.fixture(scope="session")
def tunnel(tls_node):
    with Tunnel(tls_node.port) as running:
        yield running


@pytest.fixture(scope="session")
def newest_packages(site):
    sys.path.append(str(python_packages("newest", site.own(site.cache))))


@pytest.fixture
def e2b(newest_packages, node, monkeypatch):
    """The package, with alice's key. The sandboxes that a test leaves are deleted."""
    for name, value in node.sdk_env().items():
        monkeypatch.setenv(name, value)

    earlier = len(node.log())
    yield importlib.import_module("e2b")
    print(node.log()[earlier:])

    for sandbox in node.api.all("sandboxes"):
        node.api.delete("sandboxes", sandbox["id"])


@pytest.fixture
def interpreter(e2b):
    return importlib.import_module("e2b_code_interpreter")


@pytest.fixture
def box(e2b):
    return e2b.Sandbox.create()


@pytest.fixture
def notebook(interpreter):
    return interpreter.Sandbox.create()
