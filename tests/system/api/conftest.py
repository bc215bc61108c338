"""These tests run under ASan and UBSan, given that build. A thorough run has the plain one too."""

import dataclasses

import pytest
from harness.machines import plain_node
from harness.site import BUILD, has_sanitized, install_sanitized
from harness.thoroughness import IS_THOROUGH


@pytest.fixture(scope="session", params=["plain", "sanitized"] if IS_THOROUGH else ["best"])
def build(request):
    if request.param == "best":
        return "sanitized" if has_sanitized() else "plain"
    if request.param == "sanitized" and not has_sanitized():
        pytest.skip(f"there is no sanitized build in {BUILD / 'sanitized'}")
    return request.param


@pytest.fixture(scope="session")
def site(site, build, scratch):
    if build == "plain":
        return site
    return dataclasses.replace(site, prefix=install_sanitized(scratch / "sanitized"))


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
