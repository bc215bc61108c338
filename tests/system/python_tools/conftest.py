"""Servers of the Python tools, whose packages come from an index on loopback."""

import secrets
import tempfile
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

import pytest
from harness.mcp_client import McpServer, success
from harness.packages import Index, build_wheel, publish
from python_tools.support import offline_config, without_environments


@pytest.fixture(scope="session")
def site(site, scratch):
    """Each run installs its packages anew."""
    return without_environments(site, scratch / "python-cache")


@pytest.fixture(scope="session")
def lasting_site(site):
    """With the cache that is kept between runs."""
    return replace(site, cache=(site.cache / "images").readlink().parent)


@pytest.fixture(scope="session")
def index():
    """Its `tiny_lib` has the versions 1.0 and 2.0, and `other` has one."""
    with Index() as running:
        publish(running, build_wheel("tiny_lib", "1.0"), build_wheel("tiny_lib", "2.0"))
        publish(running, build_wheel("other"))
        yield running


@pytest.fixture
def new_name():
    """For a package that no environment holds yet."""
    return f"new{secrets.token_hex(4)}"


@pytest.fixture
def package(index, new_name):
    publish(index, build_wheel(new_name))
    return new_name


@pytest.fixture(scope="session")
def server(site, scratch, index):
    """`cloche mcp` with no flags."""
    with McpServer(site, scratch / "python-tools", config=offline_config(index)) as running:
        yield running


@pytest.fixture
def enforced(server):
    if success(server.call("check_environment")).get("unenforced"):
        pytest.skip("this user has no cgroups with which to limit a sandbox")


@pytest.fixture
def start(site, home, index):
    """Starts `cloche mcp FLAGS`. Other keywords are settings of the `python` plugin."""
    with ExitStack() as servers:

        def start(*flags, site=site, env=None, **python):
            own = Path(tempfile.mkdtemp(dir=home))
            config = offline_config(index, **python)
            server = servers.enter_context(McpServer(site, own, *flags, config=config, env=env))
            servers.callback(lambda: print(server.log()))
            return server

        yield start
