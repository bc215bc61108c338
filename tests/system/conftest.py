"""Fixtures for every system test."""

import functools
import os
import shutil
import signal
import tempfile
from contextlib import ExitStack
from pathlib import Path

import pytest
from harness.projects import install_with_cmake
from harness.site import Site, install
from harness.targets import Target, deploy
from harness.thoroughness import COSTLY_CASES, only_if_thorough
from harness.waiting import IN_RIG

# These folders run last, in this order. They wait for builds that tests/run makes meanwhile.
LAST = ("api", "egress", "service", "cluster", "soak", "fuzz")


def pytest_configure():
    # Sandboxes outlive their node, so a run that is told to stop must still tear down.
    signal.signal(signal.SIGTERM, signal.default_int_handler)

    # No node is to find a container engine that the tests have not started.
    os.environ["DOCKER_HOST"] = "unix:///nonexistent/docker.sock"


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items):
    # The rig leaves out a test that names only targets of the host.
    if IN_RIG:
        items[:] = [item for item in items if isinstance(item.callspec.params["target"], Target)]

    for item in items:
        if item.nodeid.endswith(COSTLY_CASES):
            item.add_marker(only_if_thorough)

    places = {folder: place for place, folder in enumerate(LAST, 1)}
    items.sort(key=lambda item: places.get(item.path.parent.name, 0))


@pytest.fixture(scope="session")
def scratch():
    """Unlike pytest's own folders, any user can reach it."""
    folder = Path(tempfile.mkdtemp(prefix="cloche-test-"))
    folder.chmod(0o755)
    yield folder
    shutil.rmtree(folder, ignore_errors=True)


@pytest.fixture
def home(scratch):
    folder = Path(tempfile.mkdtemp(dir=scratch))
    folder.chmod(0o755)
    return folder


@pytest.fixture(scope="session")
def site(scratch):
    """The product as built, for whoever runs the tests. Its cache is kept between runs."""
    kept = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "cloche-dev/tests"
    cache = Path(os.environ.get("CLOCHE_TEST_CACHE_DIR", kept))
    return Site(install(scratch / "product"), cache)


@pytest.fixture(scope="session")
def installed(site, scratch):
    """The same, as `cmake --install` puts it. The prefix has a space in it."""
    return Site(install_with_cmake(scratch / "any prefix"), site.cache)


@pytest.fixture(scope="session")
def node_for(site, scratch):
    """Gives a target's node, which starts at its first use and lasts for the session."""
    with ExitStack() as nodes:
        yield functools.cache(
            lambda target: nodes.enter_context(deploy(target, site, scratch / target.name))
        )
