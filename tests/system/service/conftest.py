"""Each module has one node, under ASan and UBSan if there is such a build.

A module chooses its config with a fixture `config`, and its variables with `node_env`.
"""

import copy
import dataclasses

import pytest
from harness.origins import Authority
from harness.registry import unpacked_package
from harness.site import has_sanitized, install_sanitized
from service.support import Service, service_config


@pytest.fixture(scope="session")
def checked_site(site, scratch):
    if not has_sanitized():
        return site
    return dataclasses.replace(site, prefix=install_sanitized(scratch / "sanitized-service"))


@pytest.fixture(scope="module")
def config():
    return service_config()


@pytest.fixture(scope="module")
def node_env():
    return {}


@pytest.fixture(scope="module")
def folder(site, scratch, request):
    """The node's home, where its config is."""
    return site.own(scratch / f"service-{request.path.stem}")


@pytest.fixture(scope="module")
def lasting_node(checked_site, folder, config, node_env):
    """A sanitizer's report fails the module's last test, when the node exits."""
    with Service(checked_site, folder, config, node_env) as running:
        yield running


@pytest.fixture
def node(lasting_node, config):
    """Each test finds it empty, and as first configured. Its log is shown if the test fails."""
    earlier = len(lasting_node.log())
    yield lasting_node
    print(lasting_node.log()[earlier:])

    lasting_node.config = copy.deepcopy(config)
    lasting_node.reload()
    lasting_node.clear()


@pytest.fixture
def red(node):
    return node.tenant("red")


@pytest.fixture
def blue(node):
    return node.tenant("blue")


@pytest.fixture(scope="session")
def promtool(site):
    return unpacked_package("prometheus", site) / "usr/bin/promtool"


@pytest.fixture(scope="session")
def authority(scratch):
    return Authority(scratch)
