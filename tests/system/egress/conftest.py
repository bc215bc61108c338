"""Fixtures for the tests of egress. Every name that they allow leads to loopback."""

import dataclasses
import functools
import tempfile
from contextlib import ExitStack
from pathlib import Path

import pytest
from harness.egress import BACKENDS, egress_node, set_egress
from harness.internet import NODE_ENV, USUAL_EGRESS, Internet
from harness.origins import Authority, Origin
from harness.outbound import Outbound
from harness.site import has_sanitized, install_sanitized


@pytest.fixture(scope="session")
def authority(scratch):
    return Authority(scratch)


@pytest.fixture
def start_node(site, scratch):
    """Takes what `egress_node` does, from `proxy` on. Logs are shown if the test fails."""
    with ExitStack() as nodes:

        def start(proxy, **options):
            home = Path(tempfile.mkdtemp(dir=scratch))
            node = nodes.enter_context(egress_node(site, home, proxy, **options))
            nodes.callback(lambda: print(node.log()))
            return node

        yield start


@pytest.fixture(scope="session")
def lasting_internet(authority, scratch):
    stranger = Authority(scratch, "Unknown authority")
    with (
        Origin() as plain,
        Origin(authority.issue("*.example.test")) as secure,
        Origin(stranger.issue("*.example.test")) as untrusted,
    ):
        yield Internet(plain, secure, untrusted)


@pytest.fixture
def internet(lasting_internet):
    lasting_internet.forget()
    return lasting_internet


@pytest.fixture(scope="session")
def egress_node_for(site, scratch, authority, lasting_internet):
    """Gives a backend's shared node, which starts at its first use.

    That of `namespace` runs under ASan and UBSan, if there is such a build.
    """
    sites = dict.fromkeys(BACKENDS, site)
    if has_sanitized():
        prefix = install_sanitized(scratch / "sanitized-egress")
        sites["namespace"] = dataclasses.replace(site, prefix=prefix)

    proxy = lasting_internet.proxy_settings(authority)
    with ExitStack() as nodes:
        yield functools.cache(
            lambda backend: nodes.enter_context(
                egress_node(
                    sites[backend], scratch / f"internet-{backend}", proxy, backend, NODE_ENV
                )
            )
        )


@pytest.fixture(scope="session")
def outbound_for(egress_node_for):
    """Takes a node, and gives the way out of its shared sandbox."""
    return functools.cache(lambda node: Outbound(node.api.create(egress=USUAL_EGRESS)))


@pytest.fixture(params=BACKENDS)
def backend(request):
    return request.param


@pytest.fixture
def node(egress_node_for, backend):
    """What it logs during a test is shown if the test fails."""
    running = egress_node_for(backend)
    earlier = len(running.log())
    yield running
    print(running.log()[earlier:])


@pytest.fixture
def outbound(outbound_for, node):
    """Its sandbox has the usual rules, and no upstream connection left from another test."""
    shared = outbound_for(node)
    set_egress(shared.box, USUAL_EGRESS).ok()
    yield shared
    shared.hang_up()


@pytest.fixture
def box(outbound):
    return outbound.box
