"""These tests replace and remove images, so no node here uses the images of the kept cache."""

import functools
from contextlib import ExitStack

import pytest
from harness.registry import Registry
from images.support import deploy_alone, lone_node


@pytest.fixture(scope="session")
def registry(site, scratch):
    with Registry(site, scratch / "registry") as running:
        yield running


@pytest.fixture(scope="session")
def lone_node_for(site, scratch):
    """Gives the node of a target, by its name. It lasts for the session."""
    with ExitStack() as nodes:
        yield functools.cache(
            lambda name: nodes.enter_context(deploy_alone(name, site, scratch / f"images-{name}"))
        )


@pytest.fixture(scope="session")
def node(site, scratch):
    """Its creates may pull from no registry."""
    with lone_node(site, scratch / "images") as running:
        yield running


@pytest.fixture
def fresh(site, home):
    """A node that has no image yet."""
    with lone_node(site, home) as running:
        yield running
