"""Every test of the API runs against the node as shipped, and again under ASan and UBSan."""

import dataclasses

import pytest
from harness.machines import plain_node
from harness.site import BUILD, install


@pytest.fixture(scope="session", params=["plain", "sanitized"])
def build(request):
    if request.param == "sanitized" and not (BUILD / "sanitized/bin/cloche").exists():
        pytest.skip(f"there is no sanitized build in {BUILD / 'sanitized'}")
    return request.param


@pytest.fixture(scope="session")
def site(site, build, scratch):
    if build == "plain":
        return site
    # The sanitized tree lacks the static programs, so it goes over a plain one.
    prefix = install(install(scratch / "sanitized"), BUILD / "sanitized")
    return dataclasses.replace(site, prefix=prefix)


@pytest.fixture(scope="module")
def node(site, scratch, build, request):
    """A sanitizer's report fails the module's last test, when the node exits."""
    with plain_node(site, scratch / f"{request.path.stem}-{build}") as node:
        yield node


@pytest.fixture
def api(node):
    return node.api


@pytest.fixture(scope="module")
def box(node):
    """For tests that leave it as they found it."""
    return node.api.create()
